! The state of particles, its way to and from C, and the standard starts.
module abreast_states
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use abreast_c
  use abreast_arrays
  use abreast_forces
  implicit none
  private
  public :: particle_state, plummer_sphere, fcc_melt, dam_break
  public :: state_view, views, take_state

  !> Only the position is needed.
  type :: particle_state
    type(abreast_array) :: position, velocity, mass, density, wall, fields
    integer(int64), allocatable :: id(:)
    real(real64), allocatable :: box(:)
    real(real64) :: time = 0
    integer(int64) :: step = 0
  contains
    procedure, private :: assign_state
    generic :: assignment(=) => assign_state
  end type

  !> C's state, and what it points to.
  type :: state_view
    type(c_state) :: for_c
    type(abreast_array) :: position, velocity, id
    type(field_view) :: fields
    real(c_double), allocatable :: box(:)
  end type

contains

  !> The compiler's own would only borrow the arrays.
  subroutine assign_state(state, source)
    class(particle_state), intent(inout) :: state
    type(particle_state), intent(in) :: source
    integer(int64), allocatable :: id(:)
    real(real64), allocatable :: box(:)
    call copy(state%position, source%position)
    call copy(state%velocity, source%velocity)
    call copy(state%mass, source%mass)
    call copy(state%density, source%density)
    call copy(state%wall, source%wall)
    call copy(state%fields, source%fields)
    if (allocated(source%id)) id = source%id
    if (allocated(source%box)) box = source%box
    call move_alloc(id, state%id)
    call move_alloc(box, state%box)
    state%time = source%time
    state%step = source%step
  end subroutine

  subroutine copy(a, source)
    type(abreast_array), intent(inout) :: a
    type(abreast_array), intent(in) :: source
    if (is_unset(source)) call keep_shared(a, c_null_ptr)
    if (.not. is_unset(source)) call set(a, source)
  end subroutine

  !> Without any of the user's, messages name particles by their columns.
  subroutine make_identifiers(id, state)
    type(abreast_array), intent(inout) :: id
    type(particle_state), intent(in), target :: state
    integer(c_int64_t), target :: extents(1)
    type(c_ptr) :: made
    integer(c_int) :: status
    extents = 0
    if (allocated(state%id)) extents = size(state%id, kind=int64)
    if (extents(1) > 0) then
      status = abreast_asarray(c_loc(state%id), dtype_int64, list_of(extents), row_major, made)
    else
      status = abreast_arange(1._c_double, size(state%position, 2) + 1._c_double, 1._c_double, dtype_int32, made)
    end if
    call keep(id, status, made)
  end subroutine

  !> False after an error.
  logical function views(view, state, stat, errmsg)
    type(state_view), intent(inout), target :: view
    type(particle_state), intent(in) :: state
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    views = .false.
    if (.not. finds_rows(view%position, state%position, 'init: the positions', stat, errmsg)) return
    if (.not. is_unset(state%velocity)) then
      if (.not. finds_rows(view%velocity, state%velocity, 'init: the velocities', stat, errmsg)) return
      if (any(extents_of(state%velocity) /= extents_of(state%position))) then
        call hand_on(error_value, stat, errmsg, 'init: the velocities must have the shape of the positions')
        return
      end if
    end if
    if (is_lost(state%mass)) return
    if (is_lost(state%density)) return
    if (is_lost(state%wall)) return
    if (.not. is_unset(state%fields)) then
      if (.not. finds_fields(view%fields, state%fields, stat, errmsg)) return
    end if
    call make_identifiers(view%id, state)
    views = has_value(view%id, stat, errmsg)
    view%for_c = c_state(handle_of(view%position), handle_of(view%velocity), handle_of(state%mass), handle_of(view%id), &
                         handle_of(state%density), handle_of(state%wall), view%fields%for_c, &
                         c_reals(state%box, view%box), state%time, state%step)

  contains

    logical function is_lost(a)
      type(abreast_array), intent(in) :: a
      is_lost = .not. is_unset(a)
      if (is_lost) is_lost = .not. has_value(a, stat, errmsg)
    end function

  end function

  subroutine take_state(state, found)
    type(particle_state), intent(inout), target :: state
    type(c_ptr), intent(in) :: found
    type(c_state), pointer :: own
    call c_f_pointer(found, own)
    call take_vectors(state%position, own%position)
    call take_vectors(state%velocity, own%velocity)
    call keep_shared(state%mass, own%mass)
    call keep_shared(state%density, own%density)
    call keep_shared(state%wall, own%wall)
    call take_fields(state%fields, own%fields)
    if (allocated(state%id)) deallocate (state%id)
    if (c_associated(own%id)) then
      allocate (state%id(size(state%position, 2)))
      if (size(state%id) > 0) call hand_on(abreast_copy_to(own%id, dtype_int64, row_major, c_loc(state%id)))
    end if
    state%box = reals_in(own%box)
    state%time = own%time
    state%step = own%step
  end subroutine

  subroutine take_vectors(a, rows)
    type(abreast_array), intent(inout) :: a
    type(c_ptr), intent(in) :: rows
    type(c_ptr) :: made
    integer(c_int) :: status
    made = c_null_ptr
    status = 0
    if (c_associated(rows)) status = abreast_transpose(rows, made)
    call keep(a, status, made)
  end subroutine

  subroutine take_fields(a, list)
    type(abreast_array), intent(inout) :: a
    type(c_list), intent(in) :: list
    type(c_ptr) :: handles(list%count + 1), made
    integer(c_int) :: status
    if (list%count > 1) then
      status = abreast_stack(list, 1_c_int64_t, made)
      call keep_columns(a, status, made)
    else
      handles = [handles_in(list), c_null_ptr]
      call keep_shared(a, handles(1))
    end if
  end subroutine

  !> False after an error.
  logical function finds_dtype(dtype, kind, stat, errmsg)
    integer(c_int), intent(out) :: dtype
    integer, intent(in), optional :: kind
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    dtype = merge(dtype_real32, dtype_real64, or_else(kind, real64) == real32)
    finds_dtype = any(or_else(kind, real64) == [real32, real64])
    if (.not. finds_dtype) call hand_on(error_value, stat, errmsg, 'the kind of particles must be real32 or real64')
  end function

  integer(int64) function or_else(given, otherwise)
    integer, intent(in), optional :: given
    integer, intent(in) :: otherwise
    or_else = otherwise
    if (present(given)) or_else = given
  end function

  !> Frees the problem, whose interaction is the one that is present.
  subroutine take_problem(made, state, dt, stars, atoms, water)
    type(c_ptr), intent(in) :: made
    type(particle_state), intent(inout) :: state
    real(real64), intent(out), optional :: dt
    type(gravity_options), intent(out), optional :: stars
    type(lennard_jones_options), intent(out), optional :: atoms
    type(fluid_options), intent(out), optional :: water
    type(c_problem), pointer :: problem
    type(c_gravity_options), pointer :: g
    type(c_lennard_jones_options), pointer :: a
    type(c_fluid_options), pointer :: f
    call c_f_pointer(made, problem)
    call take_state(state, problem%state)
    if (present(dt)) dt = problem%dt
    if (present(stars)) then
      call c_f_pointer(problem%interaction%gravity, g)
      stars = gravity_options(softening=g%softening, tolerance=g%tolerance, constant=g%constant)
      stars%method = text_at(g%method)
    else if (present(atoms)) then
      call c_f_pointer(problem%interaction%lennard_jones, a)
      atoms = lennard_jones_options(a%cutoff, a%epsilon, a%sigma, logical(a%shifted))
    else if (present(water)) then
      call c_f_pointer(problem%interaction%fluid, f)
      water = fluid_options(f%smoothing_length, f%sound_speed, f%rest_density, f%viscosity, f%diffusion)
      water%gravity = reals_in(f%gravity)
    end if
    call abreast_problem_free(made)
  end subroutine

  !> A star cluster in equilibrium.
  subroutine plummer_sphere(count, state, options, dt, seed, kind, stat, errmsg)
    integer, intent(in) :: count
    type(particle_state), intent(inout) :: state
    type(gravity_options), intent(out), optional :: options
    real(real64), intent(out), optional :: dt
    integer, intent(in), optional :: seed, kind
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int) :: dtype, status
    if (.not. finds_dtype(dtype, kind, stat, errmsg)) return
    status = abreast_plummer_sphere(int(count, int64), or_else(seed, 0), dtype, made)
    if (succeeds(status, stat=stat, errmsg=errmsg)) call take_problem(made, state, dt, stars=options)
  end subroutine

  !> 4*cells**3 atoms on a hot lattice.
  subroutine fcc_melt(cells, state, options, dt, seed, kind, stat, errmsg)
    integer, intent(in) :: cells
    type(particle_state), intent(inout) :: state
    type(lennard_jones_options), intent(out), optional :: options
    real(real64), intent(out), optional :: dt
    integer, intent(in), optional :: seed, kind
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int) :: dtype, status
    if (.not. finds_dtype(dtype, kind, stat, errmsg)) return
    status = abreast_fcc_melt(int(cells, int64), or_else(seed, 0), dtype, made)
    if (succeeds(status, stat=stat, errmsg=errmsg)) call take_problem(made, state, dt, atoms=options)
  end subroutine

  !> A column of water in a tank, with `across` particles over its width.
  subroutine dam_break(across, state, options, dimensions, kind, stat, errmsg)
    integer, intent(in) :: across
    type(particle_state), intent(inout) :: state
    type(fluid_options), intent(out), optional :: options
    integer, intent(in), optional :: dimensions, kind
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int) :: dtype, status
    if (.not. finds_dtype(dtype, kind, stat, errmsg)) return
    status = abreast_dam_break(int(across, int64), int(or_else(dimensions, 2), c_int), dtype, made)
    if (succeeds(status, stat=stat, errmsg=errmsg)) call take_problem(made, state, water=options)
  end subroutine

end module
