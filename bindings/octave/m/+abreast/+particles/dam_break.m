function start = dam_break(varargin)
% START = abreast.particles.dam_break(ACROSS) gives the options of a simulation of a column of
% water in a tank, as a struct. It is 1 m wide and 2 m high, with ACROSS particles over its width.
% 'Dimensions' and 2 or 3 may follow, and 'single'.
%
% See also abreast.particles.Simulation.
  start = abreast_mex('dam_break', varargin{:});
end
