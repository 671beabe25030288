/* The function that the Riemann sums integrate from 0 to UPPER_LIMIT. */
#pragma once

#ifndef INTEGRAND
#define INTEGRAND cos(x)
#endif
#define UPPER_LIMIT 1.5
