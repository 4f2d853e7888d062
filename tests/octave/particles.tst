% Forces and simulations, with a row for each particle.

%!function [force, energy] = soft_sphere(r)
%!  force = 3.5 - r;
%!  force(r > 3.5) = 0;
%!  energy = force.^2 / 2;
%!endfunction

%!function [force, energy] = faulty_energy(r)
%!  force = r;
%!  if nargout > 1, error('its own'); end
%!endfunction

%!function force = branching(r)
%!  if r < 1, force = 0; end
%!endfunction

%!shared x, m
%! x = [0, 0; 3, 0; 0, 4];
%! m = [1; 2; 5];

%!test
%! [a, phi] = abreast.particles.gravity(x, m, 'Method', 'all_pairs', 'G', 2);
%! assert(gather(a(1, :)), [4 / 9, 10 / 16], 1e-13);
%! assert(gather(phi(1)), -4 / 3 - 10 / 4, 1e-13);
%! newton = @(r, mi, mj) deal(-2 * mi .* mj ./ r.^2, -2 * mi .* mj ./ r);
%! [f, energy, virial] = abreast.particles.pairwise(newton, abreast.array(x), 'Fields', m);
%! assert(gather(f), gather(a .* m), 1e-13);
%! assert([energy, virial], gather(m' * phi) / 2 * [1, 1], 1e-12);
%! soft = abreast.particles.gravity(single([0, 0, 0; 0, 0, 3]), 125, 'Softening', 4);
%! assert(gather(soft), single([0, 0, 3; 0, 0, -3]), 1e-5);
%! assert(gather(abreast.particles.gravity([1, 2, 3], 1)), [0, 0, 0]);

%!test
%! [f, energy] = abreast.particles.pairwise(@soft_sphere, x, 'Cutoff', 4.5);
%! assert([gather(f(2, :)), energy], [0.5, 0, 0.125], 1e-13);
%! reach = mean(abreast.array([3, 4]));
%! [g, energy] = abreast.particles.pairwise(@(r) max(reach - r, 0), x, 'Cutoff', 4.5);
%! assert({gather(g), energy}, {gather(f), NaN}, 1e-13);

%!test  % Only the first and the last are near, across the box's second period.
%! options = {'Box', [9, 5], 'Cutoff', 2, 'Epsilon', 3, 'Sigma', 0.9, 'Shifted', true};
%! [~, energy] = abreast.particles.lennard_jones(x, options{:});
%! assert(energy, 12 * (0.9^12 - 0.9^6 - 0.45^12 + 0.45^6), 1e-12);

%!test
%! stars = abreast.particles.Simulation(x, 'Force', 'gravity', 'Mass', m', 'G', 2);
%! advance(stars, 4, 0.1);
%! law = @(r, mi, ~, ~, twice_mj) -mi .* twice_mj ./ r.^2;
%! first = abreast.particles.Simulation(x, 'Force', law, 'Mass', m, 'Fields', m .* [1, 2], 'Dt', 0.1, 'Id', 7:9);
%! first.advance_to(0.2);
%! second = abreast.particles.Simulation(state(first));
%! advance(second, 2);
%! assert(gather([second.Position, second.Velocity]), gather([stars.Position, stars.Velocity]), 1e-12);
%! assert([second.Time, second.Step], [0.4, 4], 1e-14);
%! assert(gather(getfield(state(second), 'Id')), int64([7; 8; 9]));
%! assert(getfield(diagnostics(second), 'momentum'), [0, 0], 1e-12);

%!test
%! melt = abreast.particles.Simulation(abreast.particles.fcc_melt(3, 'Seed', 4), 'epsilon', 2);
%! assert(getfield(diagnostics(melt), 'potential') / 108, 2 * -6.7733681, 1e-6);
%! assert(diagnostics(abreast.particles.Simulation(state(melt))), diagnostics(melt), 1e-9);
%! held = holdings(melt);
%! assert(sum([held.particles]) == 108 && sum([held.ghosts]) > 0 && ischar(held(1).device));
%! start = abreast.particles.plummer_sphere(50, 'single');
%! assert({size(start.Velocity), underlyingType(start.Position), start.Force}, {[50, 3], 'single', 'gravity'});

%!test
%! start = abreast.particles.dam_break(3, 'Dimensions', 2);
%! water = abreast.particles.Simulation(start);
%! advance(water, 2);
%! later = state(water);
%! assert(gather(later.Position(later.Wall, :)), gather(start.Position(start.Wall, :)));
%! assert(nnz(~later.Wall) == 18 && any(later.Velocity(:, 2) < 0) && any(later.Density ~= start.Density));

%!error <2 or 3 columns, not the size 2x4> abreast.particles.gravity(ones(2, 4), 1)
%!error <the mass is 1x2, but must be 3x1> abreast.particles.gravity(x, [1, 2])
%!error <not 'fmm'> abreast.particles.gravity(x, 1, 'Method', 'fmm')
%!error <must take 3> abreast.particles.pairwise(@(r) r, x, 'Fields', m)
%!error <its own> abreast.particles.pairwise(@faulty_energy, x)
%!error <merge\(condition> abreast.particles.Simulation(x, 'Force', @branching)
%!error <give a Force> abreast.particles.Simulation(x)
%!error <'Softening' is none> abreast.particles.Simulation(x, 'Force', 'lennard_jones', 'Softening', 1)
%!error <needs a SmoothingLength> abreast.particles.Simulation(x, 'Force', 'fluid')
%!error <Velocity is 2x3> abreast.particles.Simulation(x, 'Force', 'gravity', 'Velocity', x')
%!error <whole numbers> abreast.particles.Simulation(x, 'Force', 'gravity', 'Id', m / 2)
%!error <identifier 3 is -1> abreast.particles.Simulation(x, 'Force', 'gravity', 'Mass', [1, 1, -1])
%!error <give dt> advance(abreast.particles.Simulation(x, 'Force', 'gravity'), 1)

%!test  % with nothing left behind
%! abreast.wait();
%! before = abreast.memory_use();
%! s = abreast.particles.Simulation(abreast.particles.fcc_melt(3));
%! later = state(s);
%! clear s later
%! abreast.wait();
%! assert(getfield(abreast.memory_use(), 'in_use'), before.in_use);
