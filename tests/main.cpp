#include <iostream>

#include "helpers.h"

namespace {

constexpr int skipped = 77;

/// No test may leave an error behind that nothing has raised.
class NoUnseenErrors : public testing::EmptyTestEventListener {
  void OnTestEnd(const testing::TestInfo& /*test*/) override { EXPECT_NO_THROW(abreast::wait()); }
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new NoUnseenErrors);
  try {
    abreast::memory_use();
  } catch (const abreast::Error& error) {
    std::cout << error.what() << '\n';
    // Only a machine with no GPU at all may skip; a GPU that does not start is a failure.
    return abreast::devices().size() == 1 ? skipped : 1;
  }
  return RUN_ALL_TESTS();
}
