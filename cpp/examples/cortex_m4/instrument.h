/* The calibration of an instrument: one built in, which a file in flash can replace. */
#ifndef INSTRUMENT_H
#define INSTRUMENT_H

#include "factory.h"

/* Takes the built-in model, if it passes its self-test. */
latentfit_status instrument_start(void);

/* Takes the .lfm file in a slot of flash, if it is whole, is for the same property and detector,
 * and passes its self-test. Otherwise the model in use stays. */
latentfit_status instrument_update(const void* slot, size_t slot_size);

/* Replaces the slope and bias of the model in use. */
void instrument_adjust(latentfit_real slope, latentfit_real bias);

latentfit_status instrument_measure(const latentfit_real* spectrum, size_t length,
                                    latentfit_result* result);

#endif
