/* Stands in for the headers of Bitcraze's crazyflie-firmware: only the names, types and field
 * orders that an out-of-tree controller meets. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define RATE_MAIN_LOOP 1000
#define LOG_GROUP_START(group)
#define LOG_ADD(type, name, address) const uint8_t *const logged_##name = address;
#define LOG_GROUP_STOP(group)

typedef uint32_t stabilizerStep_t;
typedef union { struct { float x, y, z; }; float axis[3]; } Axis3f;
struct vec3_s { uint32_t timestamp; float x, y, z; };
typedef struct { uint32_t timestamp; float roll, pitch, yaw; } attitude_t; /* in degrees */
typedef struct { float x, y, z, w; } quaternion_t;
typedef enum { modeDisable, modeAbs, modeVelocity } stab_mode_t;

typedef struct { Axis3f acc, gyro; } sensorData_t; /* in g, and in deg/s */

typedef struct {
    attitude_t attitude; /* its pitch is positive nose up, against the right-hand rule */
    quaternion_t attitudeQuaternion;
    struct vec3_s position, velocity;
} state_t;

typedef struct {
    attitude_t attitude, attitudeRate;
    quaternion_t attitudeQuaternion;
    float thrust;
    struct vec3_s position, velocity, acceleration, jerk;
    bool velocity_body;
    struct { stab_mode_t x, y, z, roll, pitch, yaw, quat; } mode;
} setpoint_t;

typedef struct {
    union {
        struct { int16_t roll, pitch, yaw; float thrust; };
        float normalizedForces[4];
    };
    enum { controlModeLegacy, controlModeForceTorque, controlModeForce } controlMode;
} control_t;

typedef void update_t(
    control_t *, const setpoint_t *, const sensorData_t *, const state_t *, stabilizerStep_t);
update_t controllerPid, controllerOutOfTree;
void controllerPidInit(void), controllerOutOfTreeInit(void);
bool controllerPidTest(void), controllerOutOfTreeTest(void), supervisorAreMotorsAllowedToRun(void);
