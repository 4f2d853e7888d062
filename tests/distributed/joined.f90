program joined
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use abreast
  implicit none
  type(abreast_array) :: x, table
  type(random_generator) :: g
  type(rank_info) :: me
  real(dp), allocatable :: own(:, :), back(:, :)
  real(dp) :: total, whole(2, 3), drawn(2)
  integer :: stat
  character(200) :: errmsg

  call join_ranks()
  me = this_rank()
  allocate (own(2, me%rank + 1), back(2, me%rank + 1), source=me%rank + 1._dp)
  x = 2*from_local(abreast_array(own))
  back = local_part(x)
  if (any(back /= 2*own)) error stop 'the parts'
  if (first_local(x) /= me%rank + 1) error stop 'their start'
  if (.not. spans(x)) error stop 'spans'
  whole = replicate(x)
  if (any(whole(1, :) /= [2, 4, 4])) error stop 'the whole'
  call get(x, whole, stat, errmsg)
  if (index(errmsg, 'spans the ranks') == 0) error stop 'a read of the whole'

  call g%init(1)
  x = g%normal([100, 101])
  total = sum(x)
  call replicated(.true.)
  call g%init(1)
  table = g%normal([100, 101])
  drawn(1) = sum(table)
  call g%init(1, stream=1)
  drawn(2) = sum(g%normal([100, 101]))
  call replicated(.false.)
  if (spans(table) .or. drawn(1) /= total .or. drawn(2) == total) error stop 'the draws'
  call leave_ranks()
  print '(a)', 'passed'
end program
