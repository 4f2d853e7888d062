! Arrays that span the ranks of an MPI job. They are cut along their last dimension.
module abreast_distributed
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use abreast_c
  use abreast_arrays
  implicit none
  private
  public :: join_ranks, leave_ranks, rank_info, this_rank, replicated, spans, from_local, local_part, first_local

contains

  !> `comm` is an integer handle: with mpi_f08, its MPI_VAL. By default all ranks join.
  subroutine join_ranks(comm, share, stat, errmsg)
    integer(c_int), intent(in), optional, target :: comm
    real(real64), intent(in), optional, target :: share
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(c_ptr) :: given(2)
    given = c_null_ptr
    if (present(comm)) given(1) = c_loc(comm)
    if (present(share)) given(2) = c_loc(share)
    call hand_on(abreast_join(given(1), given(2)), stat, errmsg)
  end subroutine

  !> With a `cause`, the other ranks get that as an error.
  subroutine leave_ranks(cause, stat, errmsg)
    character(*), intent(in), optional :: cause
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    call hand_on(abreast_leave(for_c(cause, '')), stat, errmsg)
  end subroutine

  type(rank_info) function this_rank() result(found)
    call hand_on(abreast_this_rank(found))
  end function

  !> While it is on, this thread works as if it had not joined.
  subroutine replicated(is_on)
    logical, intent(in) :: is_on
    call hand_on(abreast_replicated(logical(is_on, c_bool)))
  end subroutine

  logical function spans(x)
    type(abreast_array), intent(in) :: x
    logical(c_bool) :: found
    found = .false.
    if (has_value(x)) call hand_on(abreast_spans(handle_of(x), found))
    spans = found
  end function

  subroutine along_last(a, operation, x)
    type(abreast_array), intent(inout) :: a
    procedure(abreast_from_local) :: operation
    type(abreast_array), intent(in) :: x
    type(c_ptr) :: made
    integer(c_int) :: status
    status = operation(handle_of(x), column_major, made)
    call keep(a, status, made)
    call inherit(a, x)
  end subroutine

  !> The ranks' arrays, one after another.
  function from_local(x) result(a)
    type(abreast_array), intent(in) :: x
    type(abreast_array) :: a
    call along_last(a, abreast_from_local, x)
  end function

  function local_part(x) result(a)
    type(abreast_array), intent(in) :: x
    type(abreast_array) :: a
    call along_last(a, abreast_local_rows, x)
  end function

  !> Where `local_part(x)` starts, from 1.
  integer(int64) function first_local(x)
    type(abreast_array), intent(in) :: x
    first_local = 0
    if (has_value(x)) call hand_on(abreast_first_row(handle_of(x), column_major, first_local))
    first_local = first_local + 1
  end function

end module
