! Particles that move by leapfrog steps, and stay on the devices.
module abreast_motion
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use abreast_c
  use abreast_holders
  use abreast_arrays
  use abreast_forces
  use abreast_states
  implicit none
  private
  public :: particle_simulation, particle_diagnostics, particle_holding, take_holdings

  type :: particle_simulation
    private
    type(holder), allocatable :: held
  contains
    procedure :: advance, advance_to, step, position, velocity, state, diagnostics, holdings
    procedure :: time => time_of
    procedure, private :: init_gravity, init_lennard_jones, init_fluid, init_law, assign_simulation
    generic :: init => init_gravity, init_lennard_jones, init_fluid, init_law
    generic :: assignment(=) => assign_simulation
  end type

  !> What one device holds.
  type :: particle_holding
    character(:), allocatable :: device
    integer(int64) :: particles = 0, ghosts = 0
  end type

  character(*), parameter :: no_particles = 'a simulation has no particles: call its init first, and copy it only by assignment'

contains

  subroutine begin(run, start, interaction, context, stat, errmsg)
    class(particle_simulation), intent(inout) :: run
    type(particle_state), intent(in) :: start
    type(c_interaction), intent(in) :: interaction
    type(tracing), intent(inout), optional, target :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(state_view), target :: view
    type(c_ptr) :: made
    integer(c_int) :: status
    if (.not. views(view, start, stat, errmsg)) return
    status = abreast_simulation_new(view%for_c, interaction, made)
    if (succeeds(status, context, stat, errmsg)) call hold(run%held, made, c_funloc(abreast_simulation_free))
  end subroutine

  subroutine init_gravity(run, start, options, stat, errmsg)
    class(particle_simulation), intent(inout) :: run
    type(particle_state), intent(in) :: start
    type(gravity_options), intent(in) :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable, target :: method
    type(c_gravity_options), target :: own
    own = c_options(options, method)
    call begin(run, start, c_interaction(gravity=c_loc(own)), stat=stat, errmsg=errmsg)
  end subroutine

  subroutine init_lennard_jones(run, start, options, stat, errmsg)
    class(particle_simulation), intent(inout) :: run
    type(particle_state), intent(in) :: start
    type(lennard_jones_options), intent(in) :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_lennard_jones_options), target :: own
    own = c_options(options)
    call begin(run, start, c_interaction(lennard_jones=c_loc(own)), stat=stat, errmsg=errmsg)
  end subroutine

  subroutine init_fluid(run, start, options, stat, errmsg)
    class(particle_simulation), intent(inout) :: run
    type(particle_state), intent(in) :: start
    type(fluid_options), intent(in) :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), allocatable, target :: pull(:)
    type(c_fluid_options), target :: own
    own = c_fluid_options(options%smoothing_length, options%sound_speed, options%rest_density, options%viscosity, &
                          options%diffusion, c_reals(options%gravity, pull))
    call begin(run, start, c_interaction(fluid=c_loc(own)), stat=stat, errmsg=errmsg)
  end subroutine

  subroutine init_law(run, start, law, cutoff, stat, errmsg)
    class(particle_simulation), intent(inout) :: run
    type(particle_state), intent(in) :: start
    procedure(pair_law) :: law
    real(real64), intent(in), optional :: cutoff
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(tracing), target :: context
    type(c_pair_law), target :: own
    own = c_law(law, cutoff, context)
    call begin(run, start, c_interaction(pairwise=c_loc(own)), context, stat, errmsg)
  end subroutine

  !> Both then name the same particles.
  subroutine assign_simulation(run, source)
    class(particle_simulation), intent(inout) :: run
    type(particle_simulation), intent(in) :: source
    type(c_ptr) :: made
    made = c_null_ptr
    if (c_associated(handle_in(source%held))) call hand_on(abreast_simulation_share(handle_in(source%held), made))
    call hold(run%held, made, c_funloc(abreast_simulation_free))
  end subroutine

  !> If not, that error is handed on.
  logical function has_begun(run, stat, errmsg)
    class(particle_simulation), intent(in) :: run
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    has_begun = c_associated(handle_in(run%held))
    if (.not. has_begun) call hand_on(error_value, stat, errmsg, no_particles)
  end function

  real(c_double) function or_zero(dt)
    real(real64), intent(in), optional :: dt
    or_zero = 0
    if (present(dt)) or_zero = dt
  end function

  !> A fluid takes shorter steps where it must, and needs no `dt`.
  subroutine advance(run, steps, dt, stat, errmsg)
    class(particle_simulation), intent(inout) :: run
    integer, intent(in) :: steps
    real(real64), intent(in), optional :: dt
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. has_begun(run, stat, errmsg)) return
    call hand_on(abreast_advance(handle_in(run%held), int(steps, int64), or_zero(dt)), stat, errmsg)
  end subroutine

  !> The last step is cut to end at `time`.
  subroutine advance_to(run, time, dt, stat, errmsg)
    class(particle_simulation), intent(inout) :: run
    real(real64), intent(in) :: time
    real(real64), intent(in), optional :: dt
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. has_begun(run, stat, errmsg)) return
    call hand_on(abreast_advance_to(handle_in(run%held), time, or_zero(dt), huge(0_int64)), stat, errmsg)
  end subroutine

  real(real64) function time_of(run) result(time)
    class(particle_simulation), intent(in) :: run
    time = 0
    if (has_begun(run)) call hand_on(abreast_simulation_time(handle_in(run%held), time))
  end function

  integer(int64) function step(run)
    class(particle_simulation), intent(in) :: run
    step = 0
    if (has_begun(run)) call hand_on(abreast_simulation_step(handle_in(run%held), step))
  end function

  subroutine read_vectors(a, run, reader)
    type(abreast_array), intent(inout) :: a
    class(particle_simulation), intent(in) :: run
    procedure(abreast_simulation_position) :: reader
    type(c_ptr) :: made
    integer(c_int) :: status
    if (c_associated(handle_in(run%held))) then
      status = reader(handle_in(run%held), made)
      call keep_columns(a, status, made)
    else
      call fail(a, no_particles)
    end if
  end subroutine

  function position(run) result(a)
    class(particle_simulation), intent(in) :: run
    type(abreast_array) :: a
    call read_vectors(a, run, abreast_simulation_position)
  end function

  function velocity(run) result(a)
    class(particle_simulation), intent(in) :: run
    type(abreast_array) :: a
    call read_vectors(a, run, abreast_simulation_velocity)
  end function

  !> A simulation that starts from it goes on from here.
  subroutine state(run, found, stat, errmsg)
    class(particle_simulation), intent(in) :: run
    type(particle_state), intent(inout) :: found
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    if (.not. has_begun(run, stat, errmsg)) return
    if (.not. succeeds(abreast_simulation_state(handle_in(run%held), made), stat=stat, errmsg=errmsg)) return
    call take_state(found, made)
    call abreast_state_free(made)
  end subroutine

  subroutine diagnostics(run, found, stat, errmsg)
    class(particle_simulation), intent(in) :: run
    type(particle_diagnostics), intent(out) :: found
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (.not. has_begun(run, stat, errmsg)) return
    call hand_on(abreast_simulation_diagnostics(handle_in(run%held), found), stat, errmsg)
  end subroutine

  subroutine holdings(run, found, stat, errmsg)
    class(particle_simulation), intent(in) :: run
    type(particle_holding), allocatable, intent(out) :: found(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    if (.not. has_begun(run, stat, errmsg)) return
    if (succeeds(abreast_simulation_holdings(handle_in(run%held), made), stat=stat, errmsg=errmsg)) call take_holdings(found, made)
  end subroutine

  !> Frees C's list.
  subroutine take_holdings(found, made)
    type(particle_holding), allocatable, intent(out) :: found(:)
    type(c_ptr), intent(in) :: made
    type(c_ptr), pointer :: records(:)
    type(c_list), pointer :: list
    type(c_holding), pointer :: record
    integer :: i
    call c_f_pointer(made, list)
    call c_f_pointer(list%values, records, [list%count])
    allocate (found(size(records)))
    do i = 1, size(found)
      call c_f_pointer(records(i), record)
      found(i)%device = text_at(record%device)
      found(i)%particles = record%particles
      found(i)%ghosts = record%ghosts
    end do
    call abreast_holding_list_free(made)
  end subroutine

end module
