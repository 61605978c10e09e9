"""Writes a flight of `flown_logs` as a Crazyflie or PX4 would log it."""

import struct
import zlib

import numpy as np

FRD = np.array([1, -1, -1])
ULOG_TYPES = {"float": "<f4", "uint64_t": "<u8", "int32_t": "<i4", "uint8_t": "u1", "bool": "u1"}
SYNC = bytes.fromhex("2f731320250cbb12")


def usd(events, version=2):
    """`events` gives each type's times in s, and its columns by names like `gyro.x(f)`."""
    head, records = struct.pack("<BHH", 0xBC, version, len(events)), []
    for number, (event, (time, columns)) in enumerate(events.items()):
        key = 0xFFFF if event == "fixedFrequency" else number
        head += struct.pack("<H", key) + f"{event}\0".encode() + struct.pack("<H", len(columns))
        head += "".join(f"{name}\0" for name in columns).encode()
        form = ("<HI", "<HQ")[version - 1] + "".join(name[-2] for name in columns)
        stamps = np.round((20 + time) * 1000**version).astype(int)
        rows = zip(stamps, *columns.values(), strict=True)
        records += [(row[0], struct.pack(form, key, *row)) for row in rows]
    data = head + b"".join(record for _, record in sorted(records))
    return data + struct.pack("<I", zlib.crc32(data))


def named(form, parts, values):
    return {form.format(part): x for part, x in zip(parts, np.transpose(values), strict=True)}


def crazyflie_columns(flight):
    return {
        "acc.z(f)": flight["accel"] / 9.81,
        **named("gyro.{}(f)", "xyz", np.degrees(flight["gyro"])),
        **named("motor.m{}(I)", "1234", np.round(65535 * flight["motors"]).astype(int)),
    }


def message(kind, payload):
    return struct.pack("<Hc", len(payload), kind) + payload


def ulog(topics, **parameters):
    """`topics` lists a name, times in s, and fields such as `float[3] xyz` with their values."""
    head = b"ULog\x01\x12\x35\x01" + bytes(8) + message(b"B", bytes(40))
    head += message(b"F", b"esc_report:int32_t esc_rpm;uint8_t actuator_function;")
    types = ULOG_TYPES | {"esc_report": [("rpm", "<i4"), ("function", "u1")]}
    subscriptions, records = b"", []
    for number, (topic, time, fields) in enumerate(topics):
        fields = {"uint64_t timestamp": np.round(1e6 * (20 + time))} | fields
        head += message(b"F", f"{topic}:{';'.join(fields)};".encode())
        instance = [name for name, *_ in topics[:number]].count(topic)
        subscriptions += message(b"A", struct.pack("<BH", instance, number) + topic.encode())
        columns = [np.asarray(x, types[f.split()[0].split("[")[0]]) for f, x in fields.items()]
        for row, now in enumerate(time):
            values = b"".join(column[row : row + 1].tobytes() for column in columns)
            records.append((now, message(b"D", struct.pack("<H", number) + values)))
    for name, value in parameters.items():
        kind, code = ("float", "<f") if isinstance(value, float) else ("int32_t", "<i")
        key = f"{kind} {name}".encode()
        head += message(b"P", bytes([len(key)]) + key + struct.pack(code, value))
    records += [(now, message(b"S", SYNC)) for now in np.arange(0.25, max(records)[0], 0.5)]
    return head + subscriptions + b"".join(record for _, record in sorted(records))


def topic(flight, name, every, fields):
    """A row every so many ms, or the rows that are listed."""
    rows = slice(None, None, every) if isinstance(every, int) else every
    return name, flight["time"][rows], {field: values[rows] for field, values in fields.items()}


def px4_sensors(flight, every=4):
    accel = np.outer(flight["accel"], [0, 0, -1])
    imu = {"float[3] gyro_rad": FRD * flight["gyro"], "float[3] accelerometer_m_s2": accel}
    setpoints = named("float {}", ("roll", "pitch", "yaw"), FRD * flight["setpoint"])
    return [
        topic(flight, "sensor_combined", every, imu),
        topic(flight, "vehicle_rates_setpoint", every, setpoints),
    ]


def px4_since_1_14(flight, every=2, thrust_model=0.3, idle=0.05, **parameters):
    """With the control allocator, DShot on the AUX pins, and ESCs wired in another order."""
    u, wired = (flight["motors"] - idle) / (1 - idle), [2, 0, 3, 1]
    thrusts = np.pad(
        thrust_model * u**2 + (1 - thrust_model) * u, ((0, 0), (0, 8)), constant_values=np.nan
    )
    reports = np.zeros((len(u), 4), [("rpm", "<i4"), ("function", "u1")])
    reports["rpm"], reports["function"] = flight["rpm"][:, wired], np.add(wired, 101)
    is_levelled = flight.get("self_levelling", np.zeros(len(u)))
    topics = [
        *px4_sensors(flight, 5),
        topic(flight, "vehicle_angular_velocity", every, {"float[3] xyz": FRD * flight["gyro"]}),
        topic(flight, "actuator_motors", every, {"float[12] control": thrusts}),
        topic(flight, "esc_status", 5, {"esc_report[4] esc": reports}),
        topic(flight, "battery_status", 200, {"float voltage_v": flight["voltage"]}),
        topic(
            flight, "vehicle_control_mode", 500, {"bool flag_control_attitude_enabled": is_levelled}
        ),
    ]
    settings = {"MAV_TYPE": 2, "CA_ROTOR_COUNT": 4, "THR_MDL_FAC": thrust_model, "DSHOT_MIN": idle}
    settings |= {f"PWM_AUX_FUNC{pin}": 101 + motor for pin, motor in enumerate(wired, 1)}
    return ulog(topics, **settings | {"PWM_AUX_TIM0": -3} | parameters)


def px4_before_1_14(flight, every=4, pulses=(1000, 1000), **parameters):
    """With a mixer, a bank of idle servos before that of the motors, and acro mode."""
    outputs = pulses[0] + pulses[1] * flight["motors"]
    topics = [
        *px4_sensors(flight),
        topic(flight, "actuator_outputs", every, {"float[4] output": np.full_like(outputs, 1500)}),
        topic(flight, "actuator_outputs", every, {"float[4] output": outputs}),
        topic(flight, "vehicle_status", 200, {"uint8_t nav_state": np.full(len(outputs), 10)}),
    ]
    return ulog(topics, **{"MAV_TYPE": 2} | parameters)
