#pragma once
#include <stdlib.h>
#define T(name, v) ({ static float x_ = -12345; if (x_ == -12345) x_ = getenv ("T_" #name) ? atof (getenv ("T_" #name)) : (v); x_; })
