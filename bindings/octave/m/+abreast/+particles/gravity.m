function varargout = gravity(varargin)
% [A, PHI] = abreast.particles.gravity(X, M) gives the accelerations of particles at the rows of X,
% which has 2 or 3 columns. M is a scalar, or has the mass of each. PHI, the potential at each
% particle for a unit of mass, costs time only if it is asked for.
%
% Options follow as names and values:
%   'Softening'  Plummer's length, by default 0
%   'Method'     'all_pairs', 'tree', or by default 'auto' for the faster
%   'Tolerance'  of the tree: the relative L2 error of A, by default 1e-3
%   'G'          the constant of gravity, by default 1
%
% See also abreast.particles.Simulation, abreast.particles.pairwise.
  [varargout{1:max(nargout, 1)}] = abreast_mex('gravity', varargin{:});
end
