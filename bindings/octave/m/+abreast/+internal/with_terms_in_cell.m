function wrapped = with_terms_in_cell(law, count)
% A function of COUNT arguments that gives a cell: the force of LAW, and its energy if it has one.
  takes = abreast.internal.parameter_count(law);
  if ~isempty(takes) && takes >= 0 && takes ~= count
    error('abreast:invalid', ['pairwise: the law takes %d arguments, but must take %d: ', ...
                              'the distance, and two for each field'], takes, count);
  end
  names_energy = ~isempty(takes) && nargout(law) > 1;
  wrapped = @(varargin) terms_of(law, names_energy, varargin);
end

function terms = terms_of(law, names_energy, given)
% Only a call tells whether an anonymous function has a second result.
  terms = cell(1, 2);
  try
    [terms{:}] = law(given{:});
  catch fault
    if names_energy
      rethrow(fault);
    end
    terms = {law(given{:})};
  end
end
