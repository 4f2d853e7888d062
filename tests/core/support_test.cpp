#include <algorithm>
#include <random>
#include <set>
#include <thread>

#include "helpers.h"
#include "support/disk_cache.h"
#include "support/layout.h"
#include "support/lru_cache.h"

namespace abreast::test {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)
namespace fs = std::filesystem;

TEST(RangeSet, AgreesWithASetOfIndices) {
  std::mt19937 engine(1);  // NOLINT(cert-msc51-cpp)
  const auto any_range = [&] {
    const auto begin = static_cast<Index>(engine() % 60);
    return Range{begin, begin + static_cast<Index>(engine() % 12)};
  };
  RangeSet ranges;
  std::vector<bool> members(80);
  for (int turn = 0; turn < 5000; ++turn) {
    const Range changed = any_range();
    const bool adding = engine() % 2 == 0;
    adding ? ranges.add(changed) : ranges.remove(changed);
    std::fill(members.begin() + changed.begin, members.begin() + changed.end, adding);
    const Range asked = any_range();
    const Index inside =
        std::count(members.begin() + asked.begin, members.begin() + asked.end, true);
    ASSERT_EQ(ranges.intersection(asked).size(), inside);
    ASSERT_EQ(ranges.overlaps(asked), inside > 0);
    ASSERT_EQ(ranges.contains(asked), inside == asked.size());
  }
}

TEST(Overlap, IsNeverMissedAndPatchesAreApart) {
  const Array whole = reshape(arange(6 * 7 * 8), {6, 7, 8});
  std::mt19937 engine(1);  // NOLINT(cert-msc51-cpp)
  const auto any_view = [&] {
    const auto slice = [&] {
      const auto start = static_cast<Index>(engine() % 6);
      return Slice{start, start + 1 + engine() % 5, static_cast<Index>(1 + engine() % 3)};
    };
    const Array base = engine() % 3 == 0 ? reshape(whole, {8, 6, 7}) : whole;
    return (engine() % 3 == 0 ? flip(base, 1) : base)(slice(), slice(), slice());
  };
  for (int turn = 0; turn < 3000; ++turn) {
    const Array a = any_view();
    const Array b = any_view();
    const Integers list = integers(a);
    const std::set<Index> in_a(list.begin(), list.end());
    const Index common =
        std::ranges::count_if(integers(b), [&](Index i) { return in_a.contains(i); });
    ASSERT_TRUE(common == 0 || may_overlap(a.view(), b.view()));
    ASSERT_TRUE(common == b.size() || !covers(a.view(), b.view()));
  }
  EXPECT_FALSE(
      may_overlap(whole(ellipsis, Slice{0, 4}).view(), whole(ellipsis, Slice{4, 8}).view()));
}

TEST(LruCache, ForgetsTheLeastRecentlyUsed) {
  LruCache<int, int, 2> cache;
  int made = 0;
  Integers values;
  for (const int key : {1, 2, 1, 3, 1, 2})
    values.push_back(cache.find_or_make(key, [&] { return ++made; }));
  EXPECT_EQ(values, (Integers{1, 2, 1, 3, 1, 4}));
}

TEST(DiskCache, SurvivesRacesAndDamage) {
  const TemporaryFolder folder;
  const DiskCache cache(folder.path() / "new" / "cache");
  const std::string value(100'000, 'k');
  std::atomic<int> made = 0;
  const auto ask = [&] {
    EXPECT_EQ(cache.find_or_make("key", [&] { return ++made, std::string(value); }), value);
  };
  {
    std::vector<std::jthread> racers(8);
    for (std::jthread& racer : racers) racer = std::jthread(ask);
  }
  made = 0;
  ask();
  EXPECT_EQ(made, 0);
  const std::vector<fs::path> files(fs::directory_iterator(folder.path() / "new" / "cache"), {});
  ASSERT_EQ(files.size(), 1);
  for (const int length : {50'000, 10, 0}) {
    fs::resize_file(files[0], length);
    ask();
  }
  EXPECT_EQ(made, 3);
}

TEST(DiskCache, KeepsNothingWhereOthersCanWriteOrNobodyCan) {
  const TemporaryFolder folder;
  fs::permissions(folder.path(), fs::perms::all);
  const auto make = [] { return std::string("value"); };
  EXPECT_EQ(DiskCache(folder.path()).find_or_make("key", make), "value");
  EXPECT_TRUE(fs::is_empty(folder.path()));
  EXPECT_EQ(DiskCache(folder.write("file", "") / "cache").find_or_make("key", make), "value");
}

}  // namespace
}  // namespace abreast::test
