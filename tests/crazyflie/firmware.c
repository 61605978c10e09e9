/* Stands in for the stabilizer, the supervisor and the PID. It does not stop the motors itself, as
 * the real stabilizer does, so that what the controller asks for can be seen. */
#include "firmware.h"

setpoint_t setpoint;
sensorData_t sensors;
state_t state;
bool may_run;
uint16_t pwm[4];
float pid_heading; /* the real PID keeps this too, and resets it only at zero thrust */

static control_t control;
static stabilizerStep_t loop;
static float pid_thrust;

bool supervisorAreMotorsAllowedToRun(void) { return may_run; }
void controllerPidInit(void) {}
bool controllerPidTest(void) { return true; }

/* Like the real one, it works out a thrust only in every tenth loop. */
void controllerPid(control_t *out, const setpoint_t *wanted, const sensorData_t *imu,
    const state_t *now, stabilizerStep_t step)
{
    (void)imu;
    if (step % 10 == 0) pid_thrust = wanted->mode.z == modeDisable ? wanted->thrust : 36000.0f;
    if (pid_thrust == 0.0f) pid_heading = now->attitude.yaw;
    *out = (control_t){.thrust = pid_thrust, .controlMode = controlModeLegacy};
}

void boot(void)
{
    loop = 1;
    controllerOutOfTreeInit();
}

void stabilize(int loops)
{
    for (; loops > 0; --loops) controllerOutOfTree(&control, &setpoint, &sensors, &state, loop++);
    const bool is_force = control.controlMode == controlModeForce;
    for (int i = 0; i < 4; ++i)
        pwm[i] = (uint16_t)(is_force ? control.normalizedForces[i] * UINT16_MAX : control.thrust);
}
