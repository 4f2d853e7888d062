module domain_checks
  use checks
  implicit none

  real(dp), parameter :: period = 6
  character(*), parameter :: on_gpu = &
    'extern "C" __global__ void weigh(long long offset, long long count, const double4* x,'// &
    '    const float* charge, double2* found, long long rows, double reach) {'// &
    '  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;'// &
    '  for (long long j = 0; i < count && j < rows; ++j) {'// &
    '    const double a = x[i].x - x[j].x, b = x[i].y - x[j].y;'// &
    '    if (a * a + b * b < reach * reach) found[i].x += 1, found[i].y += charge[j];'// &
    '  }'// &
    '}'// &
    'extern "C" __global__ void shear(long long offset, long long count, double4* x,'// &
    '    float* charge, double2* found, long long rows) {'// &
    '  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;'// &
    '  if (i < count) x[i].x += x[i].y, charge[i] += 1;'// &
    '}'

contains

  subroutine weigh(piece)
    type(domain_piece), intent(in) :: piece
    real(dp), pointer :: x(:, :), found(:, :)
    real(sp), pointer :: charge(:)
    integer :: i, j
    call piece%position(x)
    call piece%field(1, charge)
    call piece%field(2, found)
    do i = piece%first, piece%last
      do j = 1, piece%rows
        if (norm2(x(:2, i) - x(:2, j)) < piece%numbers(1)) found(:, i) = found(:, i) + [1._sp, charge(j)]
      end do
    end do
  end subroutine

  subroutine shear(piece)
    type(domain_piece), intent(in) :: piece
    real(dp), pointer :: x(:, :)
    real(sp), pointer :: charge(:)
    call piece%position(x)
    call piece%field(1, charge)
    associate (first => piece%first, last => piece%last)
      x(1, first:last) = x(1, first:last) + x(2, first:last)
      charge(first:last) = charge(first:last) + 1
    end associate
  end subroutine

  subroutine domains()
    integer, parameter :: n = 200
    real(dp) :: x(2, n), expected(2, n), apart(2)
    real(sp) :: charge(n)
    type(domain_kernel) :: weighing
    type(particle_domain) :: first, domain
    type(particle_holding), allocatable :: held(:)
    type(abreast_array) :: fields(2), missing
    integer :: i, j
    weighing = domain_kernel('weigh', weigh, on_gpu)
    call domain%refresh(stat, errmsg)
    call expect_error('call its init first')
    x = reshape([(period*modulo(i*sqrt([2._dp, 3._dp]), 1._dp), i=1, n)], [2, n])
    charge = [(i, i=1, n)]
    expected = 0
    fields(1) = charge
    fields(2) = expected
    call first%init(weighing, abreast_array(x), 4._dp, fields, [period], stat, errmsg)
    call expect_error('half of the box')
    call first%init(weighing, abreast_array(x), 1._dp, fields, [period])
    domain = first
    call domain%run(domain_kernel('shear', shear, on_gpu))
    call domain%redistribute()
    call domain%refresh()
    call domain%run(weighing, [0.9_dp])

    x(1, :) = modulo(x(1, :) + x(2, :), period)
    do i = 1, n
      do j = 1, n
        apart = x(:, i) - x(:, j)
        if (norm2(apart - period*anint(apart/period)) < 0.9_dp) expected(:, i) = expected(:, i) + [1, j + 1]
      end do
    end do
    call expect_same(first%position(), x, 'the positions of a domain')
    call expect_same(first%field(2), expected, 'what its kernel finds')
    call domain%holdings(held)
    call expect(sum(held%particles) == n .and. sum(held%ghosts) > 0, 'its holdings')
    call set(missing, domain%field(3), stat, errmsg)
    call expect_error('no such field')
  end subroutine

end module
