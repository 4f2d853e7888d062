classdef Domain < handle
% D = abreast.particles.Domain(KERNEL, X, 'Reach', R, ...) divides the particles at the rows of X in
% space among the devices that KERNEL has code for. Each device also gets ghosts: copies of all
% particles within R of its own.
%
%   'Fields'   a matrix with a row for each particle, or a cell array of such
%   'Box'      the periods of space: one, or one for each axis, with Inf for an open one
%
% A kernel is a struct with a 'Name', and with 'Cuda', 'Cpu' or both. 'Cuda' is source text. 'Cpu' is
% a function [X, F1, ...] = f(OWN, X, F1, ..., N1, ...) of native arrays. X has four columns, and the
% changes to the rows OWN are kept.
%
%   run(D, KERNEL, N1, ...)   runs a kernel on each device, with some numbers
%   refresh(D)                brings the ghosts up to date
%   redistribute(D)           follows moves of the particles, and picks the ghosts anew
%   D.Position, field(D, I)   copies, in the order of the start
%   holdings(D)               for each device, its particles and ghosts
%
% See also abreast.particles.Simulation.
  properties (Dependent, SetAccess = private)
    Position
  end

  properties (Access = private)
    number
    life
  end

  methods
    function d = Domain(kernel, varargin)
      parts = abreast.internal.kernel_parts(kernel);
      d.number = abreast_mex('Domain', parts{:}, varargin{:});
      d.life = onCleanup(str2func(sprintf('@() abreast_mex(''free_domain'', %d)', d.number)));
    end

    function run(d, kernel, varargin)
      parts = abreast.internal.kernel_parts(kernel);
      abreast_mex('run', d.number, parts{:}, varargin{:});
    end

    function refresh(d)
      abreast_mex('refresh', d.number);
    end

    function redistribute(d)
      abreast_mex('redistribute', d.number);
    end

    function x = field(d, i)
      x = abreast_mex('field', d.number, i);
    end

    function held = holdings(d)
      held = abreast_mex('domain_holdings', d.number);
    end

    function x = get.Position(d)
      x = abreast_mex('domain_position', d.number);
    end
  end
end
