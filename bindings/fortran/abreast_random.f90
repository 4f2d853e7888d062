module abreast_random
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use abreast_c
  use abreast_holders
  use abreast_arrays
  implicit none
  private
  public :: random_generator

  type :: random_generator
    private
    type(holder), allocatable :: held
  contains
    procedure :: uniform, normal, exponential, integers
    procedure, private :: init_int32, init_int64, assign_generator
    generic :: init => init_int32, init_int64
    generic :: assignment(=) => assign_generator
  end type

contains

  subroutine init_int64(g, seed, stream)
    class(random_generator), intent(inout) :: g
    integer(int64), intent(in) :: seed
    integer, intent(in), optional :: stream
    integer(int64) :: chosen
    type(c_ptr) :: made
    chosen = 0
    if (present(stream)) chosen = stream
    call hand_on(abreast_generator_new(seed, chosen, made))
    call hold(g%held, made, c_funloc(abreast_generator_free))
  end subroutine

  subroutine init_int32(g, seed, stream)
    class(random_generator), intent(inout) :: g
    integer(int32), intent(in) :: seed
    integer, intent(in), optional :: stream
    call g%init(int(seed, int64), stream)
  end subroutine

  !> The copy repeats the draws of its original.
  subroutine assign_generator(g, source)
    class(random_generator), intent(inout) :: g
    type(random_generator), intent(in) :: source
    type(c_ptr) :: made
    made = c_null_ptr
    if (c_associated(handle_in(source%held))) call hand_on(abreast_generator_copy(handle_in(source%held), made))
    call hold(g%held, made, c_funloc(abreast_generator_free))
  end subroutine

  !> If not, `a` fails.
  logical function can_draw(a, g, kind, dtype)
    type(abreast_array), intent(inout) :: a
    class(random_generator), intent(in) :: g
    integer, intent(in), optional :: kind
    integer(c_int), intent(out) :: dtype
    can_draw = c_associated(handle_in(g%held))
    if (.not. can_draw) call fail(a, 'a generator has no seed: call its init first')
    dtype = dtype_real64
    if (.not. present(kind)) return
    if (kind == real32) dtype = dtype_real32
    if (kind == real32 .or. kind == real64) return
    can_draw = .false.
    call fail(a, 'the kind of random numbers must be real32 or real64')
  end function

  subroutine draw(a, distribution, g, given, kind)
    type(abreast_array), intent(inout) :: a
    procedure(abreast_normal) :: distribution
    class(random_generator), intent(in) :: g
    integer, intent(in) :: given(:)
    integer, intent(in), optional :: kind
    integer(c_int64_t), target :: extents(size(given))
    type(c_ptr) :: made
    integer(c_int) :: dtype, status
    if (.not. can_draw(a, g, kind, dtype)) return
    extents = given
    status = distribution(handle_in(g%held), list_of(extents), dtype, made)
    call keep(a, status, made)
  end subroutine

  function uniform(g, shape, kind) result(a)
    class(random_generator), intent(in) :: g
    integer, intent(in) :: shape(:)
    integer, intent(in), optional :: kind
    type(abreast_array) :: a
    call draw(a, abreast_uniform, g, shape, kind)
  end function

  function normal(g, shape, kind) result(a)
    class(random_generator), intent(in) :: g
    integer, intent(in) :: shape(:)
    integer, intent(in), optional :: kind
    type(abreast_array) :: a
    call draw(a, abreast_normal, g, shape, kind)
  end function

  function exponential(g, shape, kind) result(a)
    class(random_generator), intent(in) :: g
    integer, intent(in) :: shape(:)
    integer, intent(in), optional :: kind
    type(abreast_array) :: a
    call draw(a, abreast_exponential, g, shape, kind)
  end function

  !> Whole numbers, as reals, from `low` up to but not including `high`.
  function integers(g, low, high, shape, kind) result(a)
    class(random_generator), intent(in) :: g
    integer, intent(in) :: low, high, shape(:)
    integer, intent(in), optional :: kind
    type(abreast_array) :: a
    integer(c_int64_t), target :: extents(size(shape))
    type(c_ptr) :: whole, made
    integer(c_int) :: dtype, status
    if (.not. can_draw(a, g, kind, dtype)) return
    extents = shape
    status = abreast_integers(handle_in(g%held), int(low, int64), int(high, int64), list_of(extents), dtype_int64, whole)
    if (status == 0) then
      status = abreast_astype(whole, dtype, made)
      call abreast_free(whole)
    end if
    call keep(a, status, made)
  end function

end module
