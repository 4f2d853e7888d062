#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "abreast/abreast.hpp"

namespace abreast::bench {

using Action = std::function<void()>;
using Figures = std::map<std::string, double>;

/// The median seconds of each action, after warm-up. They take turns, so that a noisy machine
/// treats them alike.
Figures race(const std::map<std::string, Action>& actions, std::size_t rounds = 15);

/// Uniform from `low` to `low + 1`.
std::vector<double> random_values(Index count, int seed, double low = 0);

/// Prints one line of JSON. Throws if `error` is above `tolerance`.
void report(const std::string& job, const Figures& seconds, double error, double tolerance,
            const Figures& extras = {});

void measure_bandwidth();
void measure_streaming();
void cpu_library_jobs();
/// Takes a job of jobs.py, as JSON.
void plain_job(const std::string& description);

}  // namespace abreast::bench
