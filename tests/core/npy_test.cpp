#include <sys/resource.h>

#include <csignal>

#include "helpers.h"

namespace abreast::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using Kind = Error::Kind;

std::string npy(const std::string& header, const std::string& data = "") {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, RoundTripsEachDtypeAndLayout) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "a.npy";
  for (const DType dtype : all_dtypes()) {
    const Array x = random_array({4, 5}, dtype, 1);
    for (const Array& view :
         {x, transpose(x), x(Slice{.step = -1}, Slice{1, 3}), x(1, 1), x[{0, 0}]}) {
      save(path, view);
      EXPECT_TRUE(same_bits(load(path), view));
    }
  }
}

TEST(Npy, ReadsBigEndianColumnMajor) {
  const TemporaryFolder folder;
  const Array x =
      load(folder.write("a.npy", npy("{\"shape\":(2L,3L),'fortran_order':True,'descr':'>i2'}\n",
                                     "\0\1\0\4\0\2\0\5\0\3\0\6"s)));
  EXPECT_EQ(x.shape(), (Shape{2, 3}));
  EXPECT_EQ(integers(x), (Integers{1, 2, 3, 4, 5, 6}));
}

TEST(Npy, AnyNonzeroByteIsTrue) {
  const TemporaryFolder folder;
  const std::string bytes =
      npy("{'descr': '|b1', 'fortran_order': False, 'shape': (3,)}", "\0\2\377"s);
  EXPECT_EQ(sum(load(folder.write("a.npy", bytes))).item<int>(), 2);
}

TEST(Npy, BadFilesGetTheirCause) {
  const TemporaryFolder folder;
  const auto header = [](const std::string& type, const std::string& shape) {
    return "{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}";
  };
  const std::pair<std::string, const char*> cases[] = {
      {"", "empty"},
      {"1,2,3\n", "not a .npy file"},
      {"PK\3\4....", "unzip"},
      {"\x93NUMPY\7\0\0\0"s, "version 7"},
      {"\x93NUMPY\2\0\0\0\0\177"s, "header claims"},
      {npy(header("'<f8'", "(1000000000000,)"), "12345678"), "cut off"},
      {npy(header("'<f8'", "(-1,)")), "expected an extent"},
      {npy(header("'<f2'", "()"), "12"), "\"f2\""},
      {npy(header("'|O'", "()")), "\"O\""},
      {npy(header("[('a', '<f8')]", "()")), "records"},
      {npy("{'descr': '<f8'}"), "damaged"}};
  for (const auto& [bytes, cause] : cases) {
    const fs::path path = folder.write("bad.npy", bytes);
    EXPECT_THAT(error_of(Kind::file, [&] { load(path); }),
                testing::AllOf(HasSubstr("bad.npy"), HasSubstr(cause)));
  }
  const std::string whole = npy(header("'<f4'", "(2,)"), "12345678");
  for (std::size_t length = 1; length < whole.size(); ++length) {
    const fs::path path = folder.write("cut.npy", whole.substr(0, length));
    EXPECT_THAT(error_of(Kind::file, [&] { load(path); }), HasSubstr("cut off"));
  }
  EXPECT_THAT(error_of(Kind::file, [&] { load(folder.path() / "none.npy"); }),
              HasSubstr("No such file"));
  EXPECT_THAT(error_of(Kind::file, [&] { load(folder.path()); }), HasSubstr("directory"));
}

TEST(Npy, AFailedSaveLeavesTheOldFileWhole) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "a.npy";
  save(path, arange(3));
  EXPECT_THAT(error_of(Kind::index, [&] { save(path, take(arange(3), asarray({5}))); }),
              HasSubstr("index 5"));
  EXPECT_EQ(status_in_child([&] {
              // A limit on the size of files stands in for a full disk.
              const rlimit limit = {4096, 4096};
              static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
              setrlimit(RLIMIT_FSIZE, &limit);
              EXPECT_THAT(error_of(Kind::file, [&] { save(path, arange(10'000)); }),
                          HasSubstr("too large"));
            }),
            0);
  EXPECT_EQ(integers(load(path)), (Integers{0, 1, 2}));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Npy, SavingKeepsALinkAndThePermissions) {
  const TemporaryFolder folder;
  const fs::path target = folder.write("target.npy", "old");
  fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(target, folder.path() / "link.npy");
  save(folder.path() / "link.npy", arange(2));
  EXPECT_EQ(integers(load(target)), (Integers{0, 1}));
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

}  // namespace
}  // namespace abreast::test
