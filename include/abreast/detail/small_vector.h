#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <type_traits>
#include <utility>

namespace abreast::detail {

/// A vector whose first `Inline` elements need no allocation, so that recording a call is cheap.
template <class T, std::size_t Inline>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  // Not defaulted: value-initialisation would then zero the inline room.
  SmallVector() noexcept {}  // NOLINT(modernize-use-equals-default)
  SmallVector(std::initializer_list<T> items) { append(items.begin(), items.end()); }
  template <std::forward_iterator It>
  SmallVector(It first, It last) {
    append(first, last);
  }
  SmallVector(const SmallVector& other) { copy_into_empty(other); }
  SmallVector(SmallVector&& other) noexcept { take(other); }
  ~SmallVector() {
    std::destroy(begin(), end());
    if (data_ != room()) std::allocator<T>().deallocate(data_, capacity_);
  }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      copy_into_empty(other);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }

  static SmallVector filled(std::size_t count, const T& value) {
    SmallVector result;
    result.reserve(count);
    while (result.size() < count) result.push_back(value);
    return result;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void reserve(std::size_t count) {
    if (count > capacity_) grow(count);
  }
  /// The arguments must not refer to this vector's elements.
  template <class... Args>
  T& emplace_back(Args&&... args) {
    reserve(size_ + 1);
    T* item = ::new (static_cast<void*>(end())) T(std::forward<Args>(args)...);
    ++size_;
    return *item;
  }
  void push_back(T item) { emplace_back(std::move(item)); }
  void pop_back() { std::destroy_at(data_ + --size_); }
  void insert(std::size_t position, T item) {
    push_back(std::move(item));
    std::rotate(begin() + position, end() - 1, end());
  }
  void erase(std::size_t position) {
    std::move(begin() + position + 1, end(), begin() + position);
    pop_back();
  }
  template <class Predicate>
  void erase_if(Predicate unwanted) {
    const T* kept_end = std::remove_if(begin(), end(), std::move(unwanted));
    while (end() != kept_end) pop_back();
  }
  void clear() {
    std::destroy(begin(), end());
    size_ = 0;
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                      [](const T& x, const T& y) { return x == y; });
  }

 private:
  /// Copying all of the room then beats a loop over the elements.
  static constexpr bool is_cheap_to_copy =
      std::is_trivially_copyable_v<T> && Inline * sizeof(T) <= 64;

  T* room() { return reinterpret_cast<T*>(room_); }

  template <class It>
  void append(It first, It last) {
    reserve(size_ + static_cast<std::size_t>(std::distance(first, last)));
    for (; first != last; ++first, ++size_) ::new (static_cast<void*>(end())) T(*first);
  }
  void copy_into_empty(const SmallVector& other) {
    if constexpr (is_cheap_to_copy) {
      if (other.size_ <= Inline) {
        std::memcpy(static_cast<void*>(data_), other.data_, sizeof room_);
        size_ = other.size_;
        return;
      }
    }
    append(other.begin(), other.end());
  }

  [[gnu::noinline]] void grow(std::size_t count) {
    const std::uint32_t size = size_;
    const std::size_t capacity = std::max<std::size_t>(count, std::size_t{2} * capacity_);
    T* larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_move(begin(), end(), larger);
    release();
    data_ = larger;
    size_ = size;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }
  void release() {
    clear();
    if (data_ != room()) std::allocator<T>().deallocate(data_, capacity_);
    data_ = room();
    capacity_ = Inline;
  }
  void take(SmallVector& other) {
    if (other.data_ == other.room()) {
      if constexpr (is_cheap_to_copy) {
        if (other.size_ > 0) std::memcpy(room_, other.room_, sizeof room_);
      } else {
        std::uninitialized_move(other.begin(), other.end(), room());
      }
      size_ = other.size_;
      other.clear();
    } else {
      data_ = std::exchange(other.data_, other.room());
      size_ = std::exchange(other.size_, 0);
      capacity_ = std::exchange(other.capacity_, static_cast<std::uint32_t>(Inline));
    }
  }

  T* data_ = room();
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = Inline;
  alignas(T) std::byte room_[Inline * sizeof(T)];
};

}  // namespace abreast::detail
