program fortran_tests
  use array_checks
  use domain_checks
  use interpolation_checks
  use montecarlo_checks
  use particle_checks
  implicit none
  character(16) :: job
  type(abreast_array) :: unset
  real(dp) :: x
  integer :: shared_by

  call get_command_argument(1, job)
  if (job == 'unhandled') x = unset + 1
  if (job == 'team') then
    call a_full_team_gets_no_helpers()
    print '(a)', 'passed'
    stop 0, quiet=.true.
  end if
  call formulas()
  call transforms()
  call values_and_sections()
  call errors()
  call no_leaks()
  call timing_and_explaining()
  call each_call()
  call copies()
  call a_stray_among_threads()
  call searches()
  call random_arrays()
  call models_as_text()
  call prices()
  call models_free_their_arrays()
  call particles()
  call domains()
  if (job == 'gpu') then
    call use_gpu_part(999, 1000, shared_by)
    call expect(shared_by > 1, 'a card has fewer than 1000 parts')
    call formulas()
  end if
  print '(a)', 'passed'
end program
