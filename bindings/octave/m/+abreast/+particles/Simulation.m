classdef Simulation < handle
% S = abreast.particles.Simulation(X, 'Force', FORCE, ...) holds particles that start at the rows of
% X, move by leapfrog steps, and stay on the devices. In place of X it takes a struct of options,
% with X as 'Position'. Names and values that follow override those.
%
%   'Force'              'gravity', 'lennard_jones' or a pair law, with the options of the function
%                        of that name or of pairwise; or 'fluid'
%   'Velocity', 'Mass'   by default 0 and 1
%   'Dt'                 the length of a step. A fluid needs none, and shortens it where it must
%   'Box'                the periods of space: one, or one for each axis, with Inf for an open one
%   'Id'                 whole numbers by which messages name particles, by default their rows
%   'Time', 'Step'       of the start, by default 0
%
% A fluid needs 'SmoothingLength' and 'SoundSpeed'. It also takes 'RestDensity', 'Viscosity',
% 'Diffusion' and the vector 'Gravity', and for each particle 'Density' and the logical 'Wall'.
%
%   advance(S, STEPS, DT)     takes steps. DT may be left out
%   advance_to(S, TIME, DT)   the same, with a last step that ends at TIME
%   S.Position, S.Velocity    copies, in the order of the start; also S.Time and S.Step
%   state(S)                  the options of a simulation that goes on from here
%   diagnostics(S)            kinetic, potential, energy, virial and momentum
%   holdings(S)               for each device, its particles and ghosts
%
% See also abreast.particles.plummer_sphere, abreast.particles.fcc_melt, abreast.particles.dam_break.
  properties (Dependent, SetAccess = private)
    Position
    Velocity
    Time
    Step
  end

  properties (Access = private)
    number
    life
    settings
  end

  methods
    function s = Simulation(start, varargin)
      if nargin == 0 || (isstruct(start) && ~isscalar(start)) || mod(numel(varargin), 2) ~= 0
        error('abreast:invalid', 'Simulation: expected positions or a struct, and then names and values');
      elseif isstruct(start)
        given = [fieldnames(start), struct2cell(start)].';
      else
        given = {'Position'; start};
      end
      given = [given, reshape(varargin, 2, [])];
      s.number = abreast_mex('Simulation', given{:});
      s.life = onCleanup(str2func(sprintf('@() abreast_mex(''free_simulation'', %d)', s.number)));
      of_state = {'position', 'velocity', 'mass', 'id', 'density', 'wall', 'fields', 'box', 'time', 'step'};
      s.settings = given(:, cellfun(@(name) ~any(strcmpi(name, of_state)), given(1, :)));
    end

    function advance(s, varargin)
      abreast_mex('advance', s.number, varargin{:});
    end

    function advance_to(s, varargin)
      abreast_mex('advance_to', s.number, varargin{:});
    end

    function options = state(s)
      options = abreast_mex('state', s.number);
      for setting = s.settings
        % The last of a name counts, whatever its case.
        names = fieldnames(options);
        options = rmfield(options, names(strcmpi(names, setting{1})));
        options.(setting{1}) = setting{2};
      end
    end

    function found = diagnostics(s)
      found = abreast_mex('diagnostics', s.number);
    end

    function held = holdings(s)
      held = abreast_mex('holdings', s.number);
    end

    function x = get.Position(s)
      x = abreast_mex('Position', s.number);
    end

    function v = get.Velocity(s)
      v = abreast_mex('Velocity', s.number);
    end

    function time = get.Time(s)
      time = abreast_mex('Time', s.number);
    end

    function step = get.Step(s)
      step = abreast_mex('Step', s.number);
    end
  end
end
