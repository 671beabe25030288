#define WEIGHT 1
