/* Preloaded in front of fakenect, to give it a cable and registered depth.
 *
 * The device is there while the file `plugged` is in the folder STAND_IN_DEVICE. Debian's fakenect
 * knows only raw depth but passes any values through, so the recording holds registered
 * millimetres, and the request for them is checked here and passed on as one for raw depth.
 */
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <libfreenect.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FAKENECT(function) ((typeof(&function))dlsym(RTLD_NEXT, #function))

static int plugged(void) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/plugged", getenv("STAND_IN_DEVICE"));
    return access(path, F_OK) == 0;
}

int freenect_num_devices(freenect_context *context) { return plugged(); }

int freenect_process_events(freenect_context *context) {
    return plugged() ? FAKENECT(freenect_process_events)(context) : -1;
}

freenect_frame_mode freenect_find_depth_mode(freenect_resolution size, freenect_depth_format format) {
    assert(format == FREENECT_DEPTH_REGISTERED || format == FREENECT_DEPTH_11BIT);
    static int asked_for_registered;
    asked_for_registered |= format == FREENECT_DEPTH_REGISTERED;
    assert(asked_for_registered);
    return FAKENECT(freenect_find_depth_mode)(size, FREENECT_DEPTH_11BIT);
}
