#include "support/preparation.h"

namespace abreast::detail {

Preparation& Preparation::so_far() {
  thread_local constinit Preparation total;
  return total;
}

}  // namespace abreast::detail
