// What `abreast bench` concludes from given times.

#include "bench/advice.h"
#include "bench/formats.h"
#include "bench/words.h"
#include "helpers.h"

namespace abreast::test {
namespace {

using namespace cli::bench;  // NOLINT(google-build-using-namespace)
using Entry = Entrant::Kind;
using testing::ElementsAre;
using testing::Not;

Curve curve(Entry kind, const std::string& device, const Doubles& seconds) {
  Curve curve = {{kind, device}, {}};
  for (Index size = 16; const double median : seconds) {
    curve.points.push_back({size, 1e9, 1e9, {.median = median}});
    size *= 2;
  }
  return curve;
}

/// The CPU takes 1, 2, 4 and 8 seconds.
Contest contest(const std::string& job, const std::string& precision, const Doubles& kept,
                const Doubles& copied, const Doubles& together) {
  return {job,
          job,
          job,
          precision,
          Extent::side,
          {curve(Entry::host, "cpu", {1, 2, 4, 8}), curve(Entry::device, "cuda0", kept),
           curve(Entry::with_copies, "cuda0", copied), curve(Entry::together, "", together)}};
}

/// A card that is weak at float64.
Results gaming_machine() {
  const auto link = [](double seconds) {
    return Contest{"copy", "", "", "", Extent::bytes, {curve(Entry::device, "cuda0", {seconds})}};
  };
  return {
      "2027-01-01",
      1,
      {{"cpu", "cpu", "4 threads"}, {"cuda0", "cuda", "<script>alert('x')</script>"}},
      {contest("matmul", "float32", {3, 1, 1, 0.1}, {9, 9, 5, 2}, {1, 1, 1, 0.1}),
       contest("matmul", "float64", {3, 3, 6, 9}, {9, 9, 9, 12}, {1, 2, 3, 4}),
       contest("fft", "float32", {3, 3, 3, 1}, {9, 9, 9, 9}, {1, 2, 3, 2}),
       contest("fft", "float64", {3, 3, 3, 2}, {9, 9, 9, 9}, {1, 2, 3, 2}), link(0.1), link(0.2)}};
}

TEST(BenchAdvice, ADeviceWinsFromWhereItStaysAhead) {
  const auto wins = [](const Doubles& seconds) {
    const Contest one = contest("matmul", "float32", seconds, {1}, {1});
    return wins_from(one, one.curves[1]);
  };
  EXPECT_EQ(wins({3, 3, 3, 3}), 64);
  EXPECT_EQ(wins({0.5, 3, 3, 3}), 64);
  EXPECT_EQ(wins({0.5, 1, 1, 1}), 16);
  EXPECT_EQ(wins({3, 1}), 32);
  EXPECT_EQ(wins({3, 3, 3.9, 7.8}), std::nullopt) << "that is within the noise";
  EXPECT_EQ(wins({0.5, 1, 1, 9}), std::nullopt);
  EXPECT_EQ(wins({9, 9, 9, 9, 1}), std::nullopt);
}

TEST(BenchAdvice, TheFasterOfTwoCardsIsChosen) {
  Contest two = contest("matmul", "float32", {0.5, 1, 2, 4}, {9}, {1});
  two.curves.push_back(curve(Entry::device, "cuda1", {3, 3, 3, 3}));
  EXPECT_EQ(choice_text(two, Entry::device), "cpu below 64×64, then cuda1");
  EXPECT_EQ(choice_text(two, Entry::with_copies), "cpu");
  two.curves.erase(two.curves.begin());
  EXPECT_EQ(choice_text(two, Entry::device), "cuda1");
}

TEST(BenchAdvice, ConclusionsSayWhichDeviceForWhat) {
  EXPECT_THAT(
      conclusions(gaming_machine()),
      ElementsAre("Large arrays that stay on the device: cuda0 for matmul float32 and fft (4.0 to "
                  "80 times as fast as cpu); cpu for matmul float64.",
                  "Large arrays that are copied in and out at each call: cuda0 for matmul float32 "
                  "(4.0 times as fast as cpu); cpu for matmul float64 and fft.",
                  "Small arrays: cpu for every job.",
                  "All devices together: 2.0 times as fast as the best one alone for matmul "
                  "float64; 0.5 times as fast as the best one alone for fft float32.",
                  "Precision: float32 is 2.0 to 80 times as fast as float64.",
                  "Copies: 10 GB/s to cuda0 and 5 GB/s back."));
}

TEST(BenchAdvice, NamesStayTextOnThePage) {
  const std::string page = as_html(gaming_machine());
  EXPECT_THAT(page, Not(HasSubstr("<script")));
  EXPECT_THAT(page, HasSubstr("&#60;script&#62;alert(&#39;x&#39;)"));
}

TEST(BenchAdvice, RatesHaveThreeDigits) {
  EXPECT_EQ(rate_text(999.4e9, "B/s"), "999 GB/s");
  EXPECT_EQ(rate_text(999.6e9, "B/s"), "1 TB/s");
  EXPECT_EQ(rate_text(1e6, "B/s"), "1 MB/s");
}

}  // namespace
}  // namespace abreast::test
