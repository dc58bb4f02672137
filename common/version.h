#pragma once

#define FAC_VERSION "0.1.0"
