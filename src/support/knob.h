#pragma once
#include <cstdlib>
#include <string>
// TEMPORARY
inline int knob(const char* name, int usual) {
  static const bool on = std::getenv("KNOBS") != nullptr;
  if (!on) return usual;
  const char* text = std::getenv((std::string("K_") + name).c_str());
  return text ? std::atoi(text) : usual;
}
