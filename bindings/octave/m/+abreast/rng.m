function before = rng(seed, stream)
% abreast.rng(SEED) restarts the generator of our random arrays. SEED is a whole number, 'default'
% for 0, with which it starts, or 'shuffle' for one from the clock. The native RNG does not affect
% it. A simulation takes its seed from it, unless it is given one.
% abreast.rng(SEED, STREAM) picks one of its independent streams, for simulations too. The default is 0.
% SETTINGS = abreast.rng() gives its state, to which abreast.rng(SETTINGS) returns.
%
% See also abreast.rand, abreast.randn, abreast.randi.
  if nargin < 2
    stream = 0;
  end
  if nargin == 0
    next = {};
  elseif isstruct(seed) && all(isfield(seed, {'Seed', 'Calls', 'Stream'}))
    next = {seed.Seed, seed.Calls, seed.Stream};
  elseif strcmpi(seed, 'default')
    next = {0, 0, stream};
  elseif strcmpi(seed, 'shuffle')
    next = {round(now() * 86400e5), 0, stream};
  else
    next = {seed, 0, stream};
  end
  settings = abreast_mex('rng', next{:});
  if nargout > 0 || nargin == 0
    before = settings;
  end
end
