function start = fcc_melt(varargin)
% START = abreast.particles.fcc_melt(CELLS) gives the options of a simulation of 4 * CELLS^3 atoms
% on a hot lattice, as a struct. 'Seed' and a whole number may follow, and 'single'.
%
% See also abreast.particles.Simulation.
  start = abreast_mex('fcc_melt', varargin{:});
end
