%!function [x, charge, found] = weigh(own, x, charge, found, reach)
%!  is_near = (x(own, 1) - x(:, 1).').^2 + (x(own, 2) - x(:, 2).').^2 < reach^2;
%!  found(own, :) = [sum(is_near, 2), is_near * double(charge)];
%!endfunction

%!function [x, charge, found] = shear(own, x, charge, found)
%!  x(own, 1) = x(own, 1) + x(own, 2);
%!  charge = charge + 1;
%!endfunction

%!shared weighing, shearing, x, domain
%! cuda = ['extern "C" __global__ void weigh(long long offset, long long count, const double4* x,' ...
%!         '    const int* charge, double2* found, long long rows, float reach) {' ...
%!         '  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;' ...
%!         '  for (long long j = 0; i < count && j < rows; ++j) {' ...
%!         '    const double a = x[i].x - x[j].x, b = x[i].y - x[j].y;' ...
%!         '    if (a * a + b * b < reach * reach) found[i].x += 1, found[i].y += charge[j];' ...
%!         '  }' ...
%!         '}' ...
%!         'extern "C" __global__ void shear(long long offset, long long count, double4* x,' ...
%!         '    int* charge, double2* found, long long rows) {' ...
%!         '  const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;' ...
%!         '  if (i < count) x[i].x += x[i].y, charge[i] += 1;' ...
%!         '}'];
%! weighing = struct('Name', 'weigh', 'Cpu', @weigh, 'Cuda', cuda);
%! shearing = struct('Name', 'shear', 'Cpu', @shear, 'Cuda', cuda);
%! x = 6 * mod((1:200).' * sqrt([2, 3]), 1);
%! domain = abreast.particles.Domain(weighing, x, 'Reach', 1, 'Box', 6, 'Fields', {int32(1:200).', zeros(200, 2)});

%!test
%! run(domain, shearing);
%! redistribute(domain);
%! refresh(domain);
%! run(domain, weighing, single(0.75));
%! moved = [mod(sum(x, 2), 6), x(:, 2)];
%! apart = permute(moved, [1, 3, 2]) - permute(moved, [3, 1, 2]);
%! is_near = sum((apart - 6 * round(apart / 6)).^2, 3) < 0.75^2;
%! assert(gather(domain.Position), moved, 1e-14);
%! assert(gather(field(domain, 1)), int32(2:201).');
%! assert(gather(field(domain, 2)), [sum(is_near, 2), is_near * (2:201).']);
%! assert(sum([holdings(domain).particles]), 200);

%!test
%! before = abreast.use('emu:share=1,cpu:share=1');
%! unwind_protect
%!   still = struct('Name', 'still', 'Cpu', @(own, x) x);
%!   small = abreast.particles.Domain(still, x, 'Reach', 1);
%!   fail("run(small, struct('Name', 'a', 'Cpu', @(own, x) error('my own')))", 'my own');
%!   fail("run(small, struct('Name', 'b', 'Cpu', @(own, x) x(own, 1)))", 'result 1 of the kernel must be real');
%!   fail("run(small, struct('Name', 'c', 'Cpu', @(own, x) small.Position))", 'cannot use a domain');
%!   fail("run(small, struct('Name', 'd', 'Cuda', 'text'))", 'has no code for');
%!   run(small, still);
%!   assert(gather(small.Position), x);
%! unwind_protect_cleanup
%!   abreast.use(before);
%! end_unwind_protect

%!error <no number 3> field(domain, 3)
%!error <must be one number> run(domain, weighing, [1, 2])
%!error <a kernel is a struct> run(domain, @weigh)
%!error <give the Reach> abreast.particles.Domain(weighing, x)
%!error <must be a matrix with 200 rows> abreast.particles.Domain(weighing, x, 'Reach', 1, 'Fields', 1:200)
