! Kernels of the user's own for a domain, and what they get on the CPU.
module abreast_pieces
  use, intrinsic :: iso_fortran_env, only: real32, real64
  use abreast_c
  use abreast_forces, only: succeeds
  implicit none
  private
  public :: domain_kernel, domain_piece, piece_procedure
  public :: column, kernel_call, makes_kernel

  !> What a domain holds of each particle in one array.
  type :: column
    integer(c_int) :: dtype
    integer :: length  !< 0 for a number with no axis
  end type

  !> The kernel is to change the particles from `first` to `last`, and may read all up to `rows`.
  type :: domain_piece
    integer :: first, last, rows
    real(real64), allocatable :: numbers(:)
    type(column), allocatable, private :: columns(:)
    type(c_ptr), pointer, private :: starts(:) => null()
  contains
    procedure, private :: position_real32, position_real64, numbers_real32, numbers_real64, vectors_real32, vectors_real64
    generic :: position => position_real32, position_real64
    generic :: field => numbers_real32, numbers_real64, vectors_real32, vectors_real64
  end type

  abstract interface
    subroutine piece_procedure(piece)
      import :: domain_piece
      type(domain_piece), intent(in) :: piece
    end subroutine
  end interface

  type :: domain_kernel
    character(:), allocatable :: name
    procedure(piece_procedure), pointer, nopass :: cpu => null()
    character(:), allocatable :: cuda
  end type

  !> The context of C's kernel.
  type :: kernel_call
    procedure(piece_procedure), pointer, nopass :: cpu => null()
    type(column), allocatable :: columns(:)
    real(real64), allocatable :: numbers(:)
  end type

contains

  !> C's kernel points into `context`. False after an error.
  logical function makes_kernel(made, kernel, context, stat, errmsg)
    type(c_ptr), intent(inout) :: made
    type(domain_kernel), intent(in) :: kernel
    type(kernel_call), intent(inout), target :: context
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    character(:), allocatable, target :: name, cuda
    type(c_kernel_definition) :: definition
    name = for_c(kernel%name, '')
    cuda = for_c(kernel%cuda, '')
    context%cpu => kernel%cpu
    definition = c_kernel_definition(name=c_loc(name), cuda=c_loc(cuda), context=c_loc(context))
    if (associated(kernel%cpu)) definition%cpu = c_funloc(call_on_piece)
    makes_kernel = succeeds(abreast_custom_kernel(definition, made), stat=stat, errmsg=errmsg)
  end function

  integer(c_int) function call_on_piece(given, context) bind(c, name='')
    type(c_piece), intent(in) :: given
    type(c_ptr), value :: context
    type(kernel_call), pointer :: own
    type(domain_piece) :: piece
    integer(c_int64_t), pointer :: rows
    call c_f_pointer(context, own)
    call c_f_pointer(given%data, piece%starts, [size(own%columns) + 1])
    call c_f_pointer(piece%starts(size(piece%starts)), rows)
    piece%first = int(given%offset) + 1
    piece%last = int(given%offset + given%count)
    piece%rows = int(rows)
    piece%numbers = own%numbers
    piece%columns = own%columns
    call own%cpu(piece)
    call_on_piece = 0
  end function

  !> A pointer of another kind or rank would spoil the particles, so it ends the program.
  type(c_ptr) function start_of(piece, place, dtype, rank)
    class(domain_piece), intent(in) :: piece
    integer, intent(in) :: place, rank
    integer(c_int), intent(in) :: dtype
    associate (own => piece%columns(place))
      if (own%dtype /= dtype .or. (own%length > 0 .neqv. rank == 2)) &
        call hand_on(error_value, message='a kernel''s pointer must have the kind and the rank of what the domain was given')
    end associate
    start_of = piece%starts(place)
  end function

  integer function place_of_field(piece, i)
    class(domain_piece), intent(in) :: piece
    integer, intent(in) :: i
    if (i < 1 .or. i >= size(piece%columns)) call hand_on(error_value, message='field: the domain has no such field')
    place_of_field = i + 1
  end function

  subroutine position_real32(piece, x)
    class(domain_piece), intent(in) :: piece
    real(real32), pointer, intent(out) :: x(:, :)
    call c_f_pointer(start_of(piece, 1, dtype_real32, 2), x, [4, piece%rows])
  end subroutine

  subroutine position_real64(piece, x)
    class(domain_piece), intent(in) :: piece
    real(real64), pointer, intent(out) :: x(:, :)
    call c_f_pointer(start_of(piece, 1, dtype_real64, 2), x, [4, piece%rows])
  end subroutine

  subroutine numbers_real32(piece, i, x)
    class(domain_piece), intent(in) :: piece
    integer, intent(in) :: i
    real(real32), pointer, intent(out) :: x(:)
    call c_f_pointer(start_of(piece, place_of_field(piece, i), dtype_real32, 1), x, [piece%rows])
  end subroutine

  subroutine vectors_real32(piece, i, x)
    class(domain_piece), intent(in) :: piece
    integer, intent(in) :: i
    real(real32), pointer, intent(out) :: x(:, :)
    associate (place => place_of_field(piece, i))
      call c_f_pointer(start_of(piece, place, dtype_real32, 2), x, [piece%columns(place)%length, piece%rows])
    end associate
  end subroutine

  subroutine numbers_real64(piece, i, x)
    class(domain_piece), intent(in) :: piece
    integer, intent(in) :: i
    real(real64), pointer, intent(out) :: x(:)
    call c_f_pointer(start_of(piece, place_of_field(piece, i), dtype_real64, 1), x, [piece%rows])
  end subroutine

  subroutine vectors_real64(piece, i, x)
    class(domain_piece), intent(in) :: piece
    integer, intent(in) :: i
    real(real64), pointer, intent(out) :: x(:, :)
    associate (place => place_of_field(piece, i))
      call c_f_pointer(start_of(piece, place, dtype_real64, 2), x, [piece%columns(place)%length, piece%rows])
    end associate
  end subroutine

end module
