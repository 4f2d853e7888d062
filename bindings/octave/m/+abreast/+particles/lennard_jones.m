function [force, energy, virial] = lennard_jones(varargin)
% [F, ENERGY, VIRIAL] = abreast.particles.lennard_jones(X) gives the forces on atoms at the rows of
% X, which has 2 or 3 columns. VIRIAL is the sum of r . f over the pairs.
%
% Options follow as names and values:
%   'Box'               the periods of space: one, or one for each axis, with Inf for an open one
%   'Cutoff'            by default 2.5
%   'Epsilon', 'Sigma'  by default 1
%   'Shifted'           true makes the energy of a pair 0 at the cutoff
%
% See also abreast.particles.Simulation, abreast.particles.pairwise.
  [force, energy, virial] = abreast_mex('lennard_jones', varargin{:});
end
