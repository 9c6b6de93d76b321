/* A stand-in for Microsoft's Kinect20.dll, with the COM methods that the driver calls.
 *
 * It plays the file `scene` in the folder STAND_IN_DEVICE, round and round, for as long as the
 * file `plugged` is there. Like the runtime, it hands out no new frame while an old one is held.
 * With STAND_IN_FLOOD set, a new frame is always ready.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

enum { BODIES = 6, JOINTS = 25, WIDTH = 512, HEIGHT = 424, TICKS_PER_FRAME = 333333 };
enum { SOURCE_DEPTH = 8, SOURCE_BODY_INDEX = 16, SOURCE_BODY = 32 };

typedef struct { int32_t type; float x, y, z; int32_t state; } Joint;
typedef struct __attribute__((packed)) { uint64_t id; int32_t left, right; Joint joints[JOINTS]; } Body;
typedef struct __attribute__((packed)) { float floor[4]; Body bodies[BODIES]; } Instant;

typedef struct Object { void **methods; int detail; struct Object *frame; } Object;

static Instant *scene;
static long scene_length;
static volatile int64_t captured;
static int64_t acquired;
static int sources, frames_held, flood;
static HANDLE arrival;
static uint16_t depth[HEIGHT][WIDTH];
static uint8_t owners[HEIGHT][WIDTH];

static const char *device_file(const char *name, char *path) {
    snprintf(path, MAX_PATH, "%s/%s", getenv("STAND_IN_DEVICE"), name);
    return path;
}

static BOOLEAN plugged(void) {
    char path[MAX_PATH];
    return GetFileAttributesA(device_file("plugged", path)) != INVALID_FILE_ATTRIBUTES;
}

static DWORD WINAPI capture(void *unused) {
    for (ULONGLONG due = GetTickCount64();; Sleep(1)) {
        if (GetTickCount64() < due) continue;
        due = max(due + 33, GetTickCount64());
        if (!plugged()) continue;
        captured++;
        SetEvent(arrival);
    }
}

static Instant *now(void) { return &scene[(acquired - 1) % scene_length]; }

#define METHOD(name, ...) static HRESULT WINAPI name(Object *self, ##__VA_ARGS__)
#define GETTER(name, type, value) METHOD(name, type *out) { *out = (value); return S_OK; }

METHOD(query, void *interface_id, Object **out) { return E_NOINTERFACE; }
METHOD(nothing) { return S_OK; }
METHOD(release_frame) { frames_held--; return 0; }
#define UNKNOWN query, nothing, nothing
#define FRAME query, nothing, release_frame

#define BODY (now()->bodies[self->detail])
METHOD(get_joints, UINT count, Joint *out) {
    if (count != JOINTS) return E_INVALIDARG;
    memcpy(out, BODY.joints, sizeof BODY.joints);
    return S_OK;
}
GETTER(left_hand, int32_t, BODY.left)
GETTER(right_hand, int32_t, BODY.right)
GETTER(tracking_id, uint64_t, BODY.id)
GETTER(is_tracked, BOOLEAN, BODY.id != 0)
static void *body_methods[] = {
    UNKNOWN, get_joints, [9] = left_hand, [11] = right_hand, [14] = tracking_id, is_tracked};
static Object bodies[BODIES];

METHOD(refresh_bodies, UINT count, Object **out) {
    if (count != BODIES) return E_INVALIDARG;
    for (int slot = 0; slot < BODIES; slot++) {
        bodies[slot] = (Object){body_methods, slot};
        out[slot] = &bodies[slot];
    }
    return S_OK;
}
METHOD(floor_plane, float *out) { memcpy(out, now()->floor, sizeof now()->floor); return S_OK; }
GETTER(relative_time, int64_t, acquired * TICKS_PER_FRAME)
static Object body_frame = {(void *[]){FRAME, refresh_bodies, floor_plane, relative_time}};

METHOD(copy_pixels, UINT count, void *out) {
    if (count != WIDTH * HEIGHT) return E_INVALIDARG;
    memcpy(out, self->detail == 2 ? (void *)depth : (void *)owners, count * self->detail);
    return S_OK;
}
static void *image_methods[] = {FRAME, copy_pixels};
static Object depth_frame = {image_methods, 2}, owner_frame = {image_methods, 1};

METHOD(acquire, Object **out) {
    if (!(sources & self->detail)) return E_FAIL;
    frames_held++;
    *out = self->frame;
    return S_OK;
}
static void *reference_methods[] = {UNKNOWN, acquire};
static Object references[] = {
    {reference_methods, SOURCE_DEPTH, &depth_frame},
    {reference_methods, SOURCE_BODY, &body_frame},
    {reference_methods, SOURCE_BODY_INDEX, &owner_frame},
};
GETTER(depth_reference, Object *, &references[0])
GETTER(body_reference, Object *, &references[1])
GETTER(owner_reference, Object *, &references[2])
static Object multi_frame = {(void *[]){FRAME, [4] = depth_reference, body_reference, owner_reference}};

static Object event_arguments = {(void *[]){UNKNOWN}};
GETTER(subscribe, INT_PTR, (INT_PTR)arrival)
METHOD(event_data, INT_PTR handle, Object **out) {
    if (handle != (INT_PTR)arrival) return E_INVALIDARG;
    if (flood) captured++; else ResetEvent(arrival);
    *out = &event_arguments;
    return S_OK;
}
METHOD(acquire_latest, Object **out) {
    if (frames_held || acquired == captured) return E_PENDING;
    acquired = captured;
    frames_held++;
    *out = &multi_frame;
    return S_OK;
}
static Object reader = {(void *[]){UNKNOWN, subscribe, nothing, event_data, acquire_latest}};

METHOD(open_sensor) {
    char path[MAX_PATH];
    FILE *file = fopen(device_file("scene", path), "rb");
    if (!file) return E_FAIL;
    fseek(file, 0, SEEK_END);
    scene_length = ftell(file) / sizeof(Instant);
    rewind(file);
    scene = calloc(scene_length, sizeof(Instant));
    fread(scene, sizeof(Instant), scene_length, file);
    fclose(file);
    /* Each slot owns a box of 300 x 60 pixels, at 2000 mm plus its number, before a wall. */
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++) {
            int slot = column / 80, inside = slot < BODIES && column % 80 < 60 && row >= 50 && row < 350;
            owners[row][column] = inside ? slot : 255;
            depth[row][column] = inside ? 2000 + slot : 4000;
        }
    flood = getenv("STAND_IN_FLOOD") != NULL;
    arrival = CreateEventW(NULL, TRUE, flood, NULL);
    return S_OK;
}
GETTER(is_available, BOOLEAN, plugged())
METHOD(open_reader, DWORD wanted, Object **out) {
    sources = wanted;
    if (!flood) CreateThread(NULL, 0, capture, NULL, 0, NULL);
    *out = &reader;
    return S_OK;
}
static Object sensor = {
    (void *[]){UNKNOWN, [6] = open_sensor, nothing, [9] = is_available, [17] = open_reader}};

__declspec(dllexport) HRESULT WINAPI GetDefaultKinectSensor(Object **out) {
    *out = &sensor;
    return S_OK;
}
