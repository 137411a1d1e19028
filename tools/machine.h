#pragma once

/* The processor's name, with its family and model where it has them. The caller frees it. */
char *fruit_machine_describe (void);
