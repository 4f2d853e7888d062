! What particles do to each other, and the forces at given positions.
module abreast_forces
  use, intrinsic :: iso_fortran_env, only: real64
  use abreast_c
  use abreast_arrays
  implicit none
  private
  public :: gravity_options, lennard_jones_options, fluid_options, particle_pair, pair_law
  public :: gravity, lennard_jones, pairwise
  public :: tracing, field_view, c_options, c_law, c_reals, finds_rows, finds_fields, keep_columns, keep_shared, succeeds

  type :: gravity_options
    real(real64) :: softening = 0
    character(16) :: method = 'auto'
    real(real64) :: tolerance = 1e-3_real64, constant = 1
  end type

  type :: lennard_jones_options
    real(real64) :: cutoff = 2.5_real64, epsilon = 1, sigma = 1
    logical :: shifted = .false.
  end type

  type :: fluid_options
    real(real64) :: smoothing_length = 0, sound_speed = 0
    real(real64) :: rest_density = 1000, viscosity = 0.02_real64, diffusion = 0.1_real64
    real(real64), allocatable :: gravity(:)
  end type

  !> A law gets the first three, and sets `force` and perhaps `energy`.
  type :: particle_pair
    type(abreast_array) :: r
    type(abreast_array), allocatable :: own(:), other(:)
    type(abreast_array) :: force, energy
  end type

  abstract interface
    subroutine pair_law(pair)
      import :: particle_pair
      type(particle_pair), intent(inout) :: pair
    end subroutine
  end interface

  type :: tracing
    procedure(pair_law), pointer, nopass :: law
    type(abreast_array) :: fault
  end type

  !> C's list of fields, and what it points to.
  type :: field_view
    type(c_list) :: for_c
    type(c_ptr), allocatable :: handles(:)
    type(abreast_array), allocatable :: rows(:)
  end type

  interface c_options
    module procedure c_gravity_of, c_lennard_jones_of
  end interface

contains

  !> The result points into `method`.
  function c_gravity_of(options, method) result(own)
    type(gravity_options), intent(in) :: options
    character(:), allocatable, intent(out), target :: method
    type(c_gravity_options) :: own
    method = for_c(options%method)
    own = c_gravity_options(options%softening, c_loc(method), options%tolerance, options%constant)
  end function

  function c_lennard_jones_of(options) result(own)
    type(lennard_jones_options), intent(in) :: options
    type(c_lennard_jones_options) :: own
    own = c_lennard_jones_options(options%cutoff, options%epsilon, options%sigma, logical(options%shifted, c_bool))
  end function

  !> The result points into `kept`.
  function c_reals(values, kept) result(list)
    real(real64), intent(in), optional :: values(:)
    real(c_double), allocatable, intent(out), target :: kept(:)
    type(c_list) :: list
    if (.not. present(values)) return
    kept = values
    if (size(kept) > 0) list = c_list(c_loc(kept), size(kept, kind=c_size_t))
  end function

  !> The result points into `context`.
  function c_law(law, cutoff, context) result(own)
    use, intrinsic :: ieee_arithmetic, only: ieee_positive_inf, ieee_value
    procedure(pair_law) :: law
    real(real64), intent(in), optional :: cutoff
    type(tracing), intent(inout), target :: context
    type(c_pair_law) :: own
    context%law => law
    own = c_pair_law(c_funloc(call_law), c_loc(context), ieee_value(0._c_double, ieee_positive_inf))
    if (present(cutoff)) own%cutoff = cutoff
  end function

  integer(c_int) function call_law(given, context, force, energy) bind(c, name='')
    type(c_pair), intent(in) :: given
    type(c_ptr), value :: context
    type(c_ptr), intent(inout) :: force, energy
    type(tracing), pointer :: own
    type(particle_pair) :: pair
    call c_f_pointer(context, own)
    allocate (pair%own(given%own%count), pair%other(given%other%count))
    call keep_shared(pair%r, given%r)
    call keep_shared(pair%own, handles_in(given%own))
    call keep_shared(pair%other, handles_in(given%other))
    call own%law(pair)
    call fail(own%fault, 'pairwise: the law must set the force of its pair')
    if (.not. is_unset(pair%force)) call inherit(own%fault, pair%force)
    call_law = abreast_share(handle_of(pair%force), force)
    if (call_law /= 0 .or. is_unset(pair%energy)) return
    call inherit(own%fault, pair%energy)
    call_law = abreast_share(handle_of(pair%energy), energy)
  end function

  !> If not, the error is handed on: that of the law, if it has failed.
  logical function succeeds(status, context, stat, errmsg)
    integer(c_int), intent(in) :: status
    type(tracing), intent(in), optional :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    succeeds = status == 0
    if (status == error_callback .and. present(context)) then
      call raise(context%fault, stat, errmsg)
    else
      call hand_on(status, stat, errmsg)
    end if
  end function

  !> The library has a row for each particle, where Fortran has a column. False after an error.
  logical function finds_rows(rows, columns, what, stat, errmsg)
    type(abreast_array), intent(inout) :: rows
    type(abreast_array), intent(in) :: columns
    character(*), intent(in) :: what
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(400) :: message
    type(c_ptr) :: made
    integer(c_int) :: status
    finds_rows = has_value(columns, stat, errmsg)
    if (.not. finds_rows) return
    finds_rows = rank_of(columns) == 2
    if (finds_rows) finds_rows = any(size(columns, 1) == [2, 3])
    if (finds_rows) then
      status = abreast_transpose(handle_of(columns), made)
      call keep(rows, status, made)
    else
      write (message, '(2a, *(1x, i0))') what, ' must have the shape [2, n] or [3, n], not [', extents_of(columns)
      call hand_on(error_value, stat, errmsg, trim(message)//' ]')
    end if
  end function

  !> `fields` is a vector, or has a row for each field. False after an error.
  logical function finds_fields(view, fields, stat, errmsg)
    type(field_view), intent(inout), target :: view
    type(abreast_array), intent(in) :: fields
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    integer(c_int64_t) :: i
    type(c_ptr) :: made
    integer(c_int) :: status
    finds_fields = has_value(fields, stat, errmsg)
    if (.not. finds_fields) return
    view%handles = [handle_of(fields)]
    if (rank_of(fields) == 2) then
      finds_fields = any(size(fields, 1) == [1, 2, 3, 4])
      if (.not. finds_fields) then
        call hand_on(error_value, stat, errmsg, 'the fields must have the shape [n], or [k, n] with k from 1 to 4')
        return
      end if
      allocate (view%rows(size(fields, 1)))
      do i = 1, size(view%rows)
        status = abreast_at(handle_of(fields), [c_selector(one_index, i - 1, 0, 0)], 1_c_size_t, made)
        call keep(view%rows(i), status, made)
      end do
      view%handles = [(handle_of(view%rows(i)), i=1, size(view%rows))]
    end if
    view%for_c = c_list(c_loc(view%handles), size(view%handles, kind=c_size_t))
  end function

  !> Takes over what a C function has made, or its error, with a column for each of its rows.
  subroutine keep_columns(a, status, rows)
    type(abreast_array), intent(inout) :: a
    integer(c_int), intent(in) :: status
    type(c_ptr), intent(in) :: rows
    type(c_ptr) :: made
    integer(c_int) :: turned
    call keep(a, status, rows)
    if (status /= 0) return
    turned = abreast_transpose(rows, made)
    call keep(a, turned, made)
  end subroutine

  !> For a handle that stays the library's. A null one leaves `a` unset.
  impure elemental subroutine keep_shared(a, handle)
    type(abreast_array), intent(inout) :: a
    type(c_ptr), intent(in) :: handle
    type(c_ptr) :: made
    integer(c_int) :: status
    made = c_null_ptr
    status = 0
    if (c_associated(handle)) status = abreast_share(handle, made)
    call keep(a, status, made)
  end subroutine

  !> `mass` is a scalar, or has an element for each particle. The `potential` costs time.
  subroutine gravity(position, mass, acceleration, potential, options, stat, errmsg)
    type(abreast_array), intent(in) :: position, mass
    type(abreast_array), intent(inout) :: acceleration
    type(abreast_array), intent(inout), optional :: potential
    type(gravity_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable, target :: method
    type(gravity_options) :: chosen
    type(abreast_array) :: rows
    type(c_ptr), target :: made, potentials
    type(c_ptr) :: wanted
    integer(c_int) :: status
    if (.not. finds_rows(rows, position, 'gravity: the positions', stat, errmsg)) return
    if (.not. has_value(mass, stat, errmsg)) return
    if (present(options)) chosen = options
    wanted = c_null_ptr
    if (present(potential)) wanted = c_loc(potentials)
    status = abreast_gravity(handle_of(rows), handle_of(mass), c_options(chosen, method), made, wanted)
    if (.not. succeeds(status, stat=stat, errmsg=errmsg)) return
    call keep_columns(acceleration, status, made)
    if (present(potential)) call keep(potential, status, potentials)
  end subroutine

  subroutine take(found, force, energy, virial)
    type(c_forces), intent(in) :: found
    type(abreast_array), intent(inout) :: force
    real(real64), intent(out), optional :: energy, virial
    call keep_columns(force, 0, found%force)
    if (present(energy)) energy = found%energy
    if (present(virial)) virial = found%virial
  end subroutine

  !> `box` has the periods of space: one, or one for each axis.
  subroutine lennard_jones(position, force, energy, virial, box, options, stat, errmsg)
    type(abreast_array), intent(in) :: position
    type(abreast_array), intent(inout) :: force
    real(real64), intent(out), optional :: energy, virial
    real(real64), intent(in), optional :: box(:)
    type(lennard_jones_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), allocatable, target :: periods(:)
    type(lennard_jones_options) :: chosen
    type(abreast_array) :: rows
    type(c_forces) :: found
    integer(c_int) :: status
    if (.not. finds_rows(rows, position, 'lennard_jones: the positions', stat, errmsg)) return
    if (present(options)) chosen = options
    status = abreast_lennard_jones(handle_of(rows), c_reals(box, periods), c_options(chosen), found)
    if (succeeds(status, stat=stat, errmsg=errmsg)) call take(found, force, energy, virial)
  end subroutine

  !> The law is called once, with arrays that have no values.
  subroutine pairwise(law, position, force, energy, virial, box, cutoff, fields, stat, errmsg)
    procedure(pair_law) :: law
    type(abreast_array), intent(in) :: position
    type(abreast_array), intent(inout) :: force
    real(real64), intent(out), optional :: energy, virial
    real(real64), intent(in), optional :: box(:), cutoff
    type(abreast_array), intent(in), optional :: fields
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), allocatable, target :: periods(:)
    type(field_view), target :: view
    type(tracing), target :: context
    type(abreast_array) :: rows
    type(c_forces) :: found
    integer(c_int) :: status
    if (.not. finds_rows(rows, position, 'pairwise: the positions', stat, errmsg)) return
    if (present(fields)) then
      if (.not. finds_fields(view, fields, stat, errmsg)) return
    end if
    status = abreast_pairwise(c_law(law, cutoff, context), handle_of(rows), c_reals(box, periods), view%for_c, found)
    if (succeeds(status, context, stat, errmsg)) call take(found, force, energy, virial)
  end subroutine

end module
