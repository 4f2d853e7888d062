module interpolation_checks
  use, intrinsic :: ieee_arithmetic, only: ieee_is_nan
  use checks
  implicit none

  real(dp), parameter :: xs(3) = [8, 4, 0], ys(2) = [0, 1]
  real(dp), parameter :: table(3, 2) = reshape([1, 5, 9, 3, 7, 11], [3, 2])
  type(abreast_array) :: targets

contains

  subroutine each_call()
    real(dp), target :: points(2, 3), found(3), both(2, 3)
    real(dp) :: slopes(2, 3), nested(2, 2, 3)
    type(interpolator) :: f, pair, copy
    type(submitted) :: work
    integer :: shared_by
    points = reshape([real(dp) :: 6, 0.5, 0, 1, 8, 0], [2, 3])
    call f%init([axis(xs), axis(ys)], abreast_array(table))
    call expect(f%at(points(:, 1)) == 4 .and. f%at([0., 1.]) == 11, 'at')
    call f%evaluate(points(:, 3:1:-1), found)
    call expect(all(found == [1, 11, 4]), 'evaluate')
    call f%gradient(points, slopes)
    call expect(all(slopes == spread([-1, 2], 2, 3)), 'gradient')
    found = f%of(abreast_array(points(1, :)), abreast_array(0))
    call expect(all(found == [3, 9, 1]), 'of')

    call pair%init([axis(xs), axis(ys)], abreast_array(reshape([table, -table], [3, 2, 2])), outside='clamp')
    call pair%submit(points, both, work)
    call work%collect()
    call expect(all(both == reshape([4, -4, 11, -11, 1, -1], [2, 3])), 'submit')
    call pair%gradient(points, nested)
    call expect(all(nested(:, 2, :) == -slopes), 'gradients of two values')

    copy = f
    call copy%set_values(2*abreast_array(table))
    call expect(f%at([0._dp, 1._dp]) == 22, 'a copy names the same table')
    call f%evaluate(transpose(points), found(:2), stat, errmsg)
    call expect_error('shape (dims, n)')
    call f%submit(points(:, 1:3:2), found(:2), work, stat, errmsg)
    call expect_error('contiguous')
    call f%init([axis(xs([1, 3, 2]))], abreast_array(xs), stat=stat, errmsg=errmsg)
    call expect_error('not sorted')
    call use_gpu_part(0, 4, shared_by, stat=stat, errmsg=errmsg)
    call expect_error('from 1 to')
  end subroutine

  function scaled(factor) result(f)
    integer, intent(in) :: factor
    type(interpolator) :: f
    call f%init([axis(xs), axis(ys)], abreast_array(factor*table))
  end function

  subroutine copies()
    type(interpolator), allocatable :: several(:), borrowed(:)
    type(interpolator) :: f
    integer(c_int64_t) :: before
    integer :: i
    allocate (several(3))
    do i = 1, 3
      several(i) = scaled(i)
    end do
    several(2:) = several(:2)
    call expect(all([(several(i)%at([8., 0.]), i=1, 3)] == [1, 1, 2]), 'a shift')
    allocate (borrowed, source=several)
    deallocate (several)
    before = 0
    do i = 1, 200
      f = scaled(i)
      if (i == 20) before = bytes_in_use()
    end do
    call expect(bytes_in_use() <= before + 10000, 'no leak of results')
    call expect(ieee_is_nan(borrowed(1)%at([8., 0.])), 'a copy never finds another table')
    call borrowed(1)%check(stat, errmsg)
    call expect_error('has no table')
  end subroutine

  subroutine a_stray_among_threads()
    type(interpolator) :: f
    real(dp) :: found(100)
    integer :: i
    call expect(ieee_is_nan(f%at([4., 1.])), 'there is no table yet')
    call f%init([axis(xs), axis(ys)], abreast_array(table))
    !$omp parallel do num_threads(4) firstprivate(f)
    do i = 1, 100
      found(i) = f%at([merge(9._dp, 4._dp, i == 77), 1._dp])
    end do
    call expect(count(found == 7) == 99 .and. ieee_is_nan(found(77)), 'only the stray point is NaN')
    call f%set_values(abreast_array(table), stat, errmsg)
    call expect_error('coordinate 9 is not between 0 and 8')
    call f%check(stat)
    call expect(stat == 0, 'the error is raised once')
  end subroutine

  !> The pool of the library would be more threads of this process. It needs a process of its own, since
  !> other work starts and ends threads, and since it changes the list of devices.
  subroutine a_full_team_gets_no_helpers()
    use omp_lib
    type(interpolator) :: f
    real(dp), allocatable :: points(:, :), found(:)
    integer :: before
    call f%init([axis(xs), axis(ys)], abreast_array(table))
    call expect(f%at([4._dp, 1._dp]) == 7, 'at')
    !$omp parallel num_threads(omp_get_num_procs() + 1) private(points, found)
    call use_devices('cpu:threads=7')
    points = spread([4._dp, 1._dp], 2, 200000)
    allocate (found(200000))
    !$omp barrier
    !$omp single
    before = threads_now()
    !$omp end single
    call f%evaluate(points, found)
    call expect(all(found == 7), 'evaluate in a team')
    !$omp barrier
    !$omp single
    call expect(threads_now() == before, 'no helpers')
    !$omp end single
    !$omp end parallel
    before = threads_now()
    points = spread([4._dp, 1._dp], 2, 200000)
    allocate (found(200000))
    call f%evaluate(points, found)
    call expect(threads_now() == before + 6, 'helpers outside the team')
  end subroutine

  integer function threads_now()
    character(80) :: line
    integer :: unit
    open (newunit=unit, file='/proc/self/status', action='read')
    line = ''
    do while (line(:8) /= 'Threads:')
      read (unit, '(a)') line
    end do
    close (unit)
    read (line(10:), *) threads_now
  end function

  function gap(x) result(y)
    type(abreast_array), intent(in) :: x
    type(abreast_array) :: y
    y = x**2 - targets
  end function

  function hill(x) result(y)
    type(abreast_array), intent(in) :: x
    type(abreast_array) :: y
    y = -abs(gap(x))
  end function

  subroutine searches()
    real(dp), parameter :: squares(2, 2) = reshape([1, 2, 9, 50], [2, 2])
    type(abreast_array) :: x, value
    integer(c_int64_t) :: before
    integer :: turn
    targets = squares
    before = 0
    do turn = 1, 20
      call find_root(gap, abreast_array(0), targets + 1, x)
      call expect_same(x, sqrt(squares), 'find_root')
      call maximize(hill, abreast_array(0), abreast_array(10), x, value, tolerance=1e-16_dp)
      call expect_same(x, sqrt(squares), 'maximize')
      if (turn == 2) before = bytes_in_use()
    end do
    call expect(bytes_in_use() <= before + 10000, 'no leak in searches')
    call find_root(gap, abreast_array(0), abreast_array(2), x, stat=stat, errmsg=errmsg)
    call expect_error('opposite signs')
  end subroutine

end module
