! The whole Fortran interface: see docs/fortran.md.
module abreast
  use abreast_arrays, only: abreast_array, assignment(=), get, set, shape, size
  use abreast_distributed
  use abreast_domains
  use abreast_forces, only: fluid_options, gravity, gravity_options, lennard_jones, lennard_jones_options, pair_law, &
                            pairwise, particle_pair
  use abreast_interpolation
  use abreast_models, only: path_model
  use abreast_montecarlo
  use abreast_motion, only: particle_diagnostics, particle_holding, particle_simulation
  use abreast_operations
  use abreast_pieces, only: domain_kernel, domain_piece, piece_procedure
  use abreast_random
  use abreast_runtime
  use abreast_searching
  use abreast_states, only: dam_break, fcc_melt, particle_state, plummer_sphere
  implicit none
  private :: conforms
end module
