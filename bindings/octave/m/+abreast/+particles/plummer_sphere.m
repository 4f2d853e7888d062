function start = plummer_sphere(varargin)
% START = abreast.particles.plummer_sphere(N) gives the options of a simulation of N stars in
% equilibrium, as a struct. 'Seed' and a whole number may follow, and 'single'.
%
% See also abreast.particles.Simulation.
  start = abreast_mex('plummer_sphere', varargin{:});
end
