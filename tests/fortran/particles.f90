module particle_checks
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use checks
  implicit none

  real(dp), parameter :: triangle(2, 3) = reshape([0._dp, 0._dp, 3._dp, 0._dp, 0._dp, 4._dp], [2, 3])
  real(dp), parameter :: masses(3) = [1, 2, 5]

contains

  subroutine expect_close(found, expected, what)
    type(abreast_array), intent(in) :: found, expected
    character(*), intent(in) :: what
    real(dp) :: error
    error = maxval(abs(found - expected))/maxval(abs(expected))
    call expect(error < 1e-11_dp, what)
  end subroutine

  subroutine newton(pair)
    type(particle_pair), intent(inout) :: pair
    pair%energy = -2*pair%own(1)*pair%other(1)/pair%r
    pair%force = pair%energy/pair%r
  end subroutine

  subroutine newton_by_rows(pair)
    type(particle_pair), intent(inout) :: pair
    pair%force = -pair%own(1)*pair%other(2)/pair%r**2
  end subroutine

  subroutine without_energy(pair)
    type(particle_pair), intent(inout) :: pair
    pair%force = merge(3.5_dp - pair%r, 0*pair%r, pair%r < 3.5_dp)
  end subroutine

  subroutine without_force(pair)
    type(particle_pair), intent(inout) :: pair
    pair%energy = pair%r
  end subroutine

  subroutine forces()
    type(abreast_array) :: x, m, acceleration, potential, force
    real(dp) :: a(2, 3), phi(3), energy, virial, s6
    x = triangle
    m = masses
    call gravity(x, m, acceleration, potential, gravity_options(method='all_pairs', constant=2))
    a = acceleration
    phi = potential
    call expect(all(abs(a(:, 1) - [4/9._dp, 10/16._dp]) < 1e-13_dp), 'a column for each particle')
    call expect(abs(phi(1) + 4/3._dp + 10/4._dp) < 1e-13_dp, 'the potential')

    call pairwise(newton, x, force, energy, virial, fields=m)
    call expect_close(force, abreast_array(a*spread(masses, 1, 2)), 'a law with a field')
    call expect(all(abs([energy, virial] - sum(masses*phi)/2) < 1e-12_dp), 'its energy and virial')
    call pairwise(without_energy, x, force, energy, cutoff=4.5_dp)
    a = force
    call expect(ieee_is_nan(energy) .and. all(abs(a(:, 2) - [0.5, 0.]) < 1e-13_dp), 'a law with no energy')

    ! Only the first and the last are near, across the box's second period.
    call lennard_jones(x, force, energy, box=[9._dp, 5._dp], options=lennard_jones_options(2, 3, 0.9_dp, .true.))
    s6 = 0.9_dp**6
    call expect(abs(energy - 12*(s6*(s6 - 1) - s6/64*(s6/64 - 1))) < 1e-12_dp, 'Lennard-Jones in a box')

    call gravity(abreast_array(spread(masses, 1, 4)), m, force, stat=stat, errmsg=errmsg)
    call expect_error('[2, n] or [3, n], not [ 4 3 ]')
    call gravity(x, m, force, options=gravity_options(method='fmm'), stat=stat, errmsg=errmsg)
    call expect_error("not 'fmm'")
    call pairwise(newton, x, force, fields=abreast_array(spread(masses, 1, 5)), stat=stat, errmsg=errmsg)
    call expect_error('k from 1 to 4')
    call pairwise(without_force, x, force, stat=stat, errmsg=errmsg)
    call expect_error('must set the force')
  end subroutine

  subroutine a_law_moves_particles_as_gravity_does()
    type(particle_state) :: start, copy
    type(particle_simulation) :: run, twin
    start%position = triangle
    start%mass = masses
    call run%init(start, gravity_options(constant=2))
    call run%advance(4, 0.1_dp)

    start%fields = transpose(reshape([masses, 2*masses], [3, 2]))
    start%id = [7, 8, 9]
    copy = start
    call twin%init(copy, newton_by_rows)
    call twin%advance_to(0.2_dp, 0.1_dp)
    call twin%state(copy)
    call twin%init(copy, newton_by_rows)
    call twin%advance(2, 0.1_dp)
    call expect_close(twin%position(), run%position(), 'the positions')
    call expect_close(twin%velocity(), run%velocity(), 'the velocities')
    call expect(all(copy%id == [7, 8, 9]) .and. copy%step == 2 .and. copy%time == 0.2_dp, 'the state')
    call expect_close(start%position, abreast_array(triangle), 'a copy of a state is its own')

    twin = run
    call twin%advance(1, 0.1_dp)
    call expect(run%step() == 5, 'assignment shares a simulation')
    call expect(abs(run%time() - 0.5) < 1e-14_dp, 'the time')
  end subroutine

  subroutine standard_starts()
    type(particle_state) :: start
    type(particle_simulation) :: run
    type(gravity_options) :: stars
    type(lennard_jones_options) :: atoms
    type(fluid_options) :: water
    type(particle_diagnostics) :: found, by_default
    type(particle_holding), allocatable :: held(:)
    real(dp) :: dt, walls, fall

    call fcc_melt(3, start, atoms, dt, seed=4)
    call run%init(start, lennard_jones_options())
    call run%diagnostics(by_default)
    call run%init(start, atoms)
    call run%advance(3, dt)
    call run%diagnostics(found)
    call run%holdings(held)
    call expect(abs(by_default%potential/108 + 6.7733681_dp) < 1e-7_dp, 'the energy of the lattice')
    call expect(abs(found%energy/by_default%energy - 1) < 0.01 .and. all(abs(found%momentum) < 1e-10), 'conservation')
    call expect(sum(held%particles) == 108 .and. sum(held%ghosts) > 0 .and. len(held(1)%device) > 2, 'the holdings')

    call plummer_sphere(50, start, stars, kind=sp)
    call expect(all(shape(start%velocity) == [3, 50]) .and. stars%softening > 0, 'a Plummer sphere')

    call dam_break(3, start, water)
    call expect(water%sound_speed > 0 .and. water%gravity(2) < 0, 'a dam break')
    call run%init(start, water)
    call run%advance(2)
    call run%state(start)
    walls = sum(start%wall)
    fall = minval(section(start%velocity, [2, 1], [2, 18]))
    call expect(walls == size(start%density) - 18 .and. fall < 0, 'water falls between its walls')
  end subroutine

  subroutine defaults_are_the_librarys()
    use abreast_c, only: c_fluid_options, c_gravity_options, c_lennard_jones_options
    interface
      type(c_gravity_options) function abreast_gravity_defaults() bind(c)
        import
      end function
      type(c_lennard_jones_options) function abreast_lennard_jones_defaults() bind(c)
        import
      end function
      type(c_fluid_options) function abreast_fluid_defaults() bind(c)
        import
      end function
    end interface
    type(gravity_options) :: stars
    type(lennard_jones_options) :: atoms
    type(fluid_options) :: water
    type(c_gravity_options) :: g
    type(c_lennard_jones_options) :: a
    type(c_fluid_options) :: f
    g = abreast_gravity_defaults()
    a = abreast_lennard_jones_defaults()
    f = abreast_fluid_defaults()
    call expect(all([stars%softening, stars%tolerance, stars%constant] == [g%softening, g%tolerance, g%constant]), 'stars')
    call expect(all([atoms%cutoff, atoms%epsilon, atoms%sigma] == [a%cutoff, a%epsilon, a%sigma]), 'atoms')
    call expect(all([water%rest_density, water%viscosity, water%diffusion] == [f%rest_density, f%viscosity, f%diffusion]), &
                'water')
  end subroutine

  subroutine mistakes_with_particles()
    type(particle_state) :: start
    type(particle_simulation) :: run
    call run%advance(1, stat=stat, errmsg=errmsg)
    call expect_error('call its init first')
    start%position = triangle
    start%mass = [1._dp, 1._dp, -1._dp]
    call run%init(start, gravity_options(), stat, errmsg)
    call expect_error('the identifier 3 is -1')
    start%velocity = triangle(:, :2)
    call run%init(start, gravity_options(), stat, errmsg)
    call expect_error('the shape of the positions')
    call fcc_melt(2, start, kind=3, stat=stat, errmsg=errmsg)
    call expect_error('real32 or real64')
  end subroutine

  subroutine particles()
    integer(c_int64_t) :: before
    before = bytes_in_use()
    call forces()
    call a_law_moves_particles_as_gravity_does()
    call standard_starts()
    call defaults_are_the_librarys()
    call mistakes_with_particles()
    call expect(bytes_in_use() == before, 'particles free their arrays')
  end subroutine

end module
