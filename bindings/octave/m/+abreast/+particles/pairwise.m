function [force, energy, virial] = pairwise(varargin)
% [F, ENERGY, VIRIAL] = abreast.particles.pairwise(LAW, X) gives the forces of your own law on
% particles at the rows of X. ENERGY is NaN if the law gives none.
%
% [FORCE, ENERGY] = LAW(R) gets the distance of a pair, and may leave ENERGY out. A positive force
% repels. It is recorded with arrays that have no values, so it uses elementwise operations such as
% ./ and .^, and chooses with MERGE instead of IF.
%
% Options follow as names and values:
%   'Box'     the periods of space: one, or one for each axis, with Inf for an open one
%   'Cutoff'  by default Inf
%   'Fields'  up to four columns with a row for each particle. For each, LAW takes two more
%             arguments: the value of the particle that feels the force, and that of the other
%
%   f = abreast.particles.pairwise(@(r, qi, qj) qi .* qj ./ r.^2, x, 'Fields', charge);
%
% See also abreast.particles.Simulation, abreast.particles.lennard_jones.
  [force, energy, virial] = abreast_mex('pairwise', varargin{:});
end
