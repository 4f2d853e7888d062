! The whole Fortran interface: see docs/fortran.md.
module abreast
  use abreast_arrays, only: abreast_array, assignment(=), get, set, shape, size
  use abreast_forces, only: fluid_options, gravity, gravity_options, lennard_jones, lennard_jones_options, pair_law, &
                            pairwise, particle_pair
  use abreast_interpolation
  use abreast_models, only: path_model
  use abreast_montecarlo
  use abreast_motion
  use abreast_operations
  use abreast_random
  use abreast_runtime
  use abreast_searching
  use abreast_states, only: dam_break, fcc_melt, particle_state, plummer_sphere
  implicit none
  private :: conforms
end module
