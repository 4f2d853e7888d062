#pragma once

#include <mex.h>

#include <memory>
#include <vector>

#include "array.h"

// The C interface's records, and the interpreter's structs of them.
namespace abreast::matlab {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <class T, class Function, class... Arguments>
Owned<T> owned(void (*free)(T*), Function function, Arguments... arguments) {
  T* made = nullptr;
  check(function(arguments..., &made));
  return {made, free};
}

struct Field {
  Field(const char* name, mxArray* value) : name(name), value(value) {}
  Field(const char* name, const char* text)
      : Field(name, mxCreateString(text != nullptr ? text : "")) {}
  Field(const char* name, double number) : Field(name, mxCreateDoubleScalar(number)) {}
  Field(const char* name, Index number) : Field(name, static_cast<double>(number)) {}

  const char* name;
  mxArray* value;
};
using Record = std::vector<Field>;

/// A row of structs, which has its fields even if it is empty.
template <class T>
mxArray* structs_of(const T* const* items, std::size_t count, Record (*record_of)(const T&)) {
  std::vector<const char*> names;
  for (const Field& field : record_of({})) names.push_back(field.name);
  mxArray* structs = mxCreateStructMatrix(1, static_cast<mwSize>(count),
                                          static_cast<int>(names.size()), names.data());
  for (std::size_t i = 0; i < count; ++i) {
    for (const Field& field : record_of(*items[i]))
      mxSetField(structs, static_cast<mwIndex>(i), field.name, field.value);
  }
  return structs;
}

inline mxArray* struct_of(const Record& record) {
  std::vector<const char*> names;
  for (const Field& field : record) names.push_back(field.name);
  mxArray* one = mxCreateStructMatrix(1, 1, static_cast<int>(names.size()), names.data());
  for (const Field& field : record) mxSetField(one, 0, field.name, field.value);
  return one;
}

template <class T>
mxArray* struct_of(const T* item, Record (*record_of)(const T&)) {
  return struct_of(record_of(*item));
}

}  // namespace abreast::matlab
