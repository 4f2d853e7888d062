function columns = on_piece(kernel, columns, ends, varargin)
% Calls a domain's kernel. The library has a particle in each column, and the kernel one in each row.
  own = (ends(1):ends(2)).';
  given = cellfun(@transpose, columns, 'UniformOutput', false);
  changed = cell(size(given));
  [changed{:}] = kernel(own, given{:}, varargin{:});
  for i = 1:numel(given)
    x = changed{i};
    if ~isnumeric(x) || ~isreal(x) || ~isequal(size(x), size(given{i}))
      error('abreast:invalid', 'run: result %d of the kernel must be real and %dx%d, as it was given', i, size(given{i}));
    end
    columns{i} = cast(full(x(own, :).'), class(given{i}));
  end
end
