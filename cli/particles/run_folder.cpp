#include "run_folder.h"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "devices/ranks.h"
#include "io/text_reader.h"
#include "job.h"
#include "support/fail.h"
#include "support/file.h"

namespace abreast::cli {
namespace {

namespace fs = std::filesystem;
using detail::fail;

constexpr std::string_view description_name = "run.txt";
constexpr std::string_view checkpoint_name = "checkpoint.hdf5";
constexpr std::string_view log_name = "energy.csv";
constexpr std::string_view snapshot_prefix = "snapshot_";

[[noreturn]] void refuse_writing(const fs::path& path,
                                 std::error_code cause = {errno, std::generic_category()}) {
  fail(Error::Kind::file, "cannot write {}: {}", path.string(), cause.message());
}

std::string contents_of(const fs::path& path) {
  detail::InputFile file(path);
  return file.read(file.bytes_left());
}

/// With its end, if it has one.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
  text.remove_prefix(line.size());
  return line;
}

}  // namespace

RunFolder::RunFolder(fs::path path, const Problem& problem) : path_(std::move(path)) {
  description_ = fmt::format("input {}\n", problem.source);
  for (const auto& [name, value] : parameters_of(problem))
    description_ += fmt::format("{} {}\n", name, value);

  if (leads()) take_over();
  if (const auto& ranks = detail::Ranks::of_this_thread()) ranks->meet("particles");
}

void RunFolder::take_over() {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) refuse_writing(path_, error);
  lock();
  if (fs::exists(path_ / description_name)) {
    check_same_run();
  } else {
    check_no_results();
  }
  const detail::OutputFile trial(path_ / checkpoint_name);
}

void RunFolder::lock() {
  lock_.reset(opendir(path_.c_str()));
  if (!lock_) refuse_writing(path_);
  // Other failures mean a file system with no locks, which is no reason to stop.
  if (flock(dirfd(lock_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    fail(Error::Kind::file, "another process is running in {}", path_.string());
}

void RunFolder::check_same_run() const {
  const std::string found = contents_of(path_ / description_name);
  std::string_view theirs = found;
  std::string_view ours = description_;
  while (!theirs.empty() || !ours.empty()) {
    const auto without_end = [](std::string_view line) {
      return line.substr(0, line.find_first_of("\r\n"));
    };
    const std::string_view their_line = without_end(take_line(theirs));
    const std::string_view our_line = without_end(take_line(ours));
    if (their_line != our_line) {
      fail(Error::Kind::file,
           "{} holds a different run, with '{:.80}' where this one has '{}'; name another folder",
           path_.string(), their_line, our_line);
    }
  }
}

void RunFolder::check_no_results() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const std::string name = entry.path().filename();
    if (name == checkpoint_name || name == log_name || name.starts_with(snapshot_prefix)) {
      fail(Error::Kind::file, "{} holds {} of a different run; name another folder", path_.string(),
           name);
    }
  }
}

std::optional<Checkpoint> RunFolder::last_checkpoint(const particles::State& start) const {
  if (!fs::exists(path_ / checkpoint_name)) return std::nullopt;
  return read_checkpoint(path_ / checkpoint_name, description_, start);
}

void RunFolder::begin(std::optional<Index> step, std::string_view headings) const {
  if (!leads()) return;
  if (fs::exists(path_ / description_name)) {
    // What a killed run was writing.
    for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
      const std::string name = entry.path().filename();
      if (name.starts_with(".abreast-") && name.ends_with(".part")) fs::remove(entry.path());
    }
  } else {
    detail::write_file(path_ / description_name, description_, /*durable=*/true);
  }

  std::string kept(headings);
  const std::string old = step && fs::exists(path_ / log_name) ? contents_of(path_ / log_name) : "";
  for (std::string_view rest = old; !rest.empty();) {
    const std::string_view row = take_line(rest);
    const std::optional<Index> its_step = detail::parse_integer(row.substr(0, row.find(',')));
    if (its_step && its_step <= step && row.ends_with('\n')) kept += row;
  }
  detail::write_file(path_ / log_name, kept, /*durable=*/true);
}

fs::path RunFolder::snapshot_path(Index step, std::string_view ending) const {
  return path_ / fmt::format("{}{:08}.{}", snapshot_prefix, step, ending);
}

void RunFolder::log(std::string_view row) const {
  if (!leads()) return;
  const fs::path path = path_ / log_name;
  const std::unique_ptr<std::FILE, detail::CloseFile> file(std::fopen(path.c_str(), "ae"));
  if (!file || std::fwrite(row.data(), 1, row.size(), file.get()) != row.size() ||
      std::fflush(file.get()) != 0 || fsync(fileno(file.get())) != 0) {
    refuse_writing(path);
  }
}

void RunFolder::save(const Checkpoint& checkpoint) const {
  write_checkpoint(path_ / checkpoint_name, description_, checkpoint);
}

}  // namespace abreast::cli
