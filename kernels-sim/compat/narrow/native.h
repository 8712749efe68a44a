// The host has no instructions for 16-bit floats.
#pragma once
