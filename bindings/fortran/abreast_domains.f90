! Particles that are divided in space among devices, for kernels of the user's own.
module abreast_domains
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use abreast_c
  use abreast_holders
  use abreast_arrays
  use abreast_forces
  use abreast_motion, only: particle_holding, take_holdings
  use abreast_pieces
  implicit none
  private
  public :: particle_domain

  type :: particle_domain
    private
    type(holder), allocatable :: held
    type(column), allocatable :: columns(:)
  contains
    procedure :: init, run, refresh, redistribute, position, field, holdings
    procedure, private :: assign_domain
    generic :: assignment(=) => assign_domain
  end type

  character(*), parameter :: no_particles = 'a domain has no particles: call its init first, and copy it only by assignment'

contains

  !> It takes the devices that `kernel` has code for. A field is q(n) or q(k, n).
  subroutine init(domain, kernel, position, reach, fields, box, stat, errmsg)
    class(particle_domain), intent(inout) :: domain
    type(domain_kernel), intent(in) :: kernel
    type(abreast_array), intent(in) :: position
    real(real64), intent(in) :: reach
    type(abreast_array), intent(in), optional :: fields(:)
    real(real64), intent(in), optional :: box(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    real(c_double), allocatable, target :: periods(:)
    type(kernel_call), target :: context
    type(field_view), target :: view
    type(abreast_array) :: rows
    type(c_ptr) :: own_kernel, made
    integer(c_int) :: status
    if (.not. finds_rows(rows, position, 'init: the positions', stat, errmsg)) return
    context%columns = [column(merge(dtype_real32, dtype_real64, abreast_dtype_of(handle_of(rows)) == dtype_real32), 4)]
    if (present(fields)) then
      if (.not. finds_columns(view, context%columns, fields, stat, errmsg)) return
    end if
    if (.not. makes_kernel(own_kernel, kernel, context, stat, errmsg)) return
    status = abreast_domain_new(own_kernel, handle_of(rows), view%for_c, reach, c_reals(box, periods), made)
    call abreast_kernel_free(own_kernel)
    if (.not. succeeds(status, stat=stat, errmsg=errmsg)) return
    call hold(domain%held, made, c_funloc(abreast_domain_free))
    domain%columns = context%columns
  end subroutine

  !> Adds a column for each field. False after an error.
  logical function finds_columns(view, columns, fields, stat, errmsg)
    type(field_view), intent(inout), target :: view
    type(column), allocatable, intent(inout) :: columns(:)
    type(abreast_array), intent(in) :: fields(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    integer(c_int) :: status
    integer :: i
    finds_columns = .false.
    allocate (view%rows(size(fields)), view%handles(size(fields)))
    do i = 1, size(fields)
      if (.not. has_value(fields(i), stat, errmsg)) return
      if (all(rank_of(fields(i)) /= [1, 2])) then
        call hand_on(error_value, stat, errmsg, 'init: a field must have the shape [n] or [k, n]')
        return
      end if
      status = abreast_transpose(handle_of(fields(i)), made)
      call keep(view%rows(i), status, made)
      view%handles(i) = handle_of(view%rows(i))
      columns = [columns, column(abreast_dtype_of(view%handles(i)), merge(size(fields(i), 1), 0, rank_of(fields(i)) == 2))]
    end do
    if (size(fields) > 0) view%for_c = c_list(c_loc(view%handles), size(fields, kind=c_size_t))
    finds_columns = .true.
  end function

  !> Both then name the same particles.
  subroutine assign_domain(domain, source)
    class(particle_domain), intent(inout) :: domain
    type(particle_domain), intent(in) :: source
    type(c_ptr) :: made
    made = c_null_ptr
    if (c_associated(handle_in(source%held))) then
      call hand_on(abreast_domain_share(handle_in(source%held), made))
      domain%columns = [source%columns]
    end if
    call hold(domain%held, made, c_funloc(abreast_domain_free))
  end subroutine

  !> If not, that error is handed on.
  logical function has_particles(domain, stat, errmsg)
    class(particle_domain), intent(in) :: domain
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    has_particles = c_associated(handle_in(domain%held))
    if (.not. has_particles) call hand_on(error_value, stat, errmsg, no_particles)
  end function

  !> A GPU gets the numbers in the precision of the positions.
  subroutine run(domain, kernel, numbers, stat, errmsg)
    class(particle_domain), intent(inout) :: domain
    type(domain_kernel), intent(in) :: kernel
    real(real64), intent(in), optional :: numbers(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(kernel_call), target :: context
    type(c_ptr), allocatable, target :: handles(:)
    type(abreast_array), allocatable :: typed(:)
    type(c_ptr) :: own_kernel
    integer(c_int) :: status
    integer :: i
    if (.not. has_particles(domain, stat, errmsg)) return
    context%columns = domain%columns
    context%numbers = [real(real64) ::]
    if (present(numbers)) context%numbers = numbers
    allocate (typed(size(context%numbers)), handles(size(context%numbers) + 1))
    do i = 1, size(typed)
      call keep_number(typed(i), context%numbers(i), domain%columns(1)%dtype)
      handles(i) = handle_of(typed(i))
    end do
    if (.not. makes_kernel(own_kernel, kernel, context, stat, errmsg)) return
    status = abreast_domain_run(handle_in(domain%held), own_kernel, c_list(c_loc(handles), size(typed, kind=c_size_t)))
    call abreast_kernel_free(own_kernel)
    call hand_on(status, stat, errmsg)
  end subroutine

  subroutine keep_number(a, number, dtype)
    type(abreast_array), intent(inout) :: a
    real(real64), intent(in), target :: number
    integer(c_int), intent(in) :: dtype
    real(real32), target :: narrow
    type(c_ptr) :: made
    integer(c_int) :: status
    narrow = real(number, real32)
    status = abreast_scalar(merge(c_loc(narrow), c_loc(number), dtype == dtype_real32), dtype, made)
    call keep(a, status, made)
  end subroutine

  subroutine refresh(domain, stat, errmsg)
    class(particle_domain), intent(inout) :: domain
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (has_particles(domain, stat, errmsg)) call hand_on(abreast_domain_refresh(handle_in(domain%held)), stat, errmsg)
  end subroutine

  subroutine redistribute(domain, stat, errmsg)
    class(particle_domain), intent(inout) :: domain
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (has_particles(domain, stat, errmsg)) call hand_on(abreast_domain_redistribute(handle_in(domain%held)), stat, errmsg)
  end subroutine

  function position(domain) result(a)
    class(particle_domain), intent(in) :: domain
    type(abreast_array) :: a
    type(c_ptr) :: made
    integer(c_int) :: status
    call fail(a, no_particles)
    if (.not. c_associated(handle_in(domain%held))) return
    status = abreast_domain_position(handle_in(domain%held), made)
    call keep_columns(a, status, made)
  end function

  function field(domain, i) result(a)
    class(particle_domain), intent(in) :: domain
    integer, intent(in) :: i
    type(abreast_array) :: a
    type(c_ptr) :: made
    integer(c_int) :: status
    call fail(a, no_particles)
    if (.not. c_associated(handle_in(domain%held))) return
    call fail(a, 'field: the domain has no such field')
    if (i < 1 .or. i >= size(domain%columns)) return
    status = abreast_domain_field(handle_in(domain%held), i - 1_int64, made)
    call keep_columns(a, status, made)
  end function

  subroutine holdings(domain, found, stat, errmsg)
    class(particle_domain), intent(in) :: domain
    type(particle_holding), allocatable, intent(out) :: found(:)
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: made
    if (.not. has_particles(domain, stat, errmsg)) return
    if (succeeds(abreast_domain_holdings(handle_in(domain%held), made), stat=stat, errmsg=errmsg)) call take_holdings(found, made)
  end subroutine

end module
