function parts = kernel_parts(kernel)
  names = {'Name', 'Cpu', 'Cuda'};
  if ~isstruct(kernel) || ~isscalar(kernel) || ~isfield(kernel, 'Name') || ~all(ismember(fieldnames(kernel), names))
    error('abreast:invalid', 'Domain: a kernel is a struct with a Name, and with Cpu, Cuda or both');
  end
  parts = {'', [], ''};
  for i = find(isfield(kernel, names))
    parts{i} = kernel.(names{i});
  end
end
