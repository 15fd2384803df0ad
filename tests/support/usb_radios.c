/* Stands in for librtlsdr and libhackrf, so that SoapySDR's real modules run with no USB device.
 *
 * Both radios hear noise, and a tone at TONE_HZ for the first BURST_S of every PERIOD_S of UTC.
 * Samples are taken in real time, with the tuning of their own moment, and are handed over a
 * whole buffer at a time. While all buffers are full, samples are lost without a word.
 * Each setting is appended to the file that $USB_RADIO_LOG names.
 */
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define TONE_HZ 433.98e6
#define PERIOD_S 0.25
#define BURST_S 0.024
#define SLICE 256 /* samples */
#define HACKRF_BUFFER 262144
#define HACKRF_SERIAL "0000000000000000a06063c8234e925f"

static _Atomic double rate = 2048000, centre = 100e6;
static _Atomic int streaming;
static int device, tuner_gain;

static int note(const char* name, double value)
{
    FILE* log = fopen(getenv("USB_RADIO_LOG"), "a");
    fprintf(log, "%s %.0f\n", name, value);
    return fclose(log);
}

static double utc(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

typedef void (*Deliver)(unsigned char* bytes, uint32_t size, void* context);

static void stream(Deliver deliver, void* context, uint32_t count, uint32_t size, double zero)
{
    unsigned char* bytes = malloc(size);
    double began = utc(), phase = 0;
    uint64_t taken = 0, random = 1;
    while (streaming) {
        if (utc() - began > (taken + count * size / 2) / rate)
            taken = (utc() - began) * rate;
        for (uint32_t at = 0; at < size && streaming; at += 2 * SLICE, taken += SLICE) {
            double moment = began + taken / rate, offset = (TONE_HZ - centre) / rate;
            int heard = fmod(moment, PERIOD_S) < BURST_S && fabs(offset) < 0.5;
            for (int n = 0; n < 2 * SLICE; n++) {
                random = random * 6364136223846793005u + 1442695040888963407u;
                int sum = (random >> 56) + (random >> 48 & 255) + (random >> 40 & 255);
                double tone = !heard ? 0 : n % 2 ? sin(phase) : cos(phase);
                bytes[at + n] = (int)floor(zero + 0.5 + 20 * tone + (sum - 382.5) / 48);
                phase += n % 2 * 2 * M_PI * offset;
            }
            double early = moment + SLICE / rate - utc();
            if (early > 0.002 || (early > 0 && at + 2 * SLICE >= size))
                nanosleep(&(struct timespec){ 0, 1e9 * early }, NULL);
        }
        deliver(bytes, size, context);
    }
    free(bytes);
}

/* clang-format off */
#define ACCEPT(name) int name() { return 0; }

uint32_t rtlsdr_get_device_count(void) { return 1; }
const char* rtlsdr_get_device_name(uint32_t index) { return "Generic RTL2832U OEM"; }
int rtlsdr_get_device_usb_strings(uint32_t index, char* maker, char* product, char* serial)
{
    strcpy(maker, "Realtek"), strcpy(product, "RTL2838UHIDIR"), strcpy(serial, "00000077");
    return 0;
}
int rtlsdr_open(void** handle, uint32_t index) { *handle = &device; return 0; }
int rtlsdr_get_tuner_type(void* handle) { return 5; /* R820T */ }
int rtlsdr_get_tuner_gains(void* handle, int* tenths)
{
    static const int steps[] = { 0, 87, 157, 254, 338, 421, 496 };
    if (tenths) memcpy(tenths, steps, sizeof steps);
    return sizeof steps / sizeof *steps;
}
int rtlsdr_set_tuner_gain(void* handle, int tenths) { return note("gain", tuner_gain = tenths); }
int rtlsdr_get_tuner_gain(void* handle) { return tuner_gain; }
int rtlsdr_set_center_freq(void* handle, uint32_t hertz) { return note("centre", centre = hertz); }
uint32_t rtlsdr_get_center_freq(void* handle) { return centre; }
int rtlsdr_set_sample_rate(void* handle, uint32_t hertz) { return note("rate", rate = hertz); }
uint32_t rtlsdr_get_sample_rate(void* handle) { return rate; }
int rtlsdr_reset_buffer(void* handle) { streaming = 1; return 0; }
int rtlsdr_cancel_async(void* handle) { return streaming = 0; }
int rtlsdr_read_async(void* handle, Deliver deliver, void* context, uint32_t count, uint32_t size)
{
    stream(deliver, context, count ? count : 15, size, 127.4);
    return 0;
}
ACCEPT(rtlsdr_close) ACCEPT(rtlsdr_get_freq_correction) ACCEPT(rtlsdr_get_index_by_serial)
ACCEPT(rtlsdr_set_agc_mode) ACCEPT(rtlsdr_set_bias_tee) ACCEPT(rtlsdr_set_direct_sampling)
ACCEPT(rtlsdr_set_freq_correction) ACCEPT(rtlsdr_set_offset_tuning) ACCEPT(rtlsdr_set_testmode)
ACCEPT(rtlsdr_set_tuner_bandwidth) ACCEPT(rtlsdr_set_tuner_gain_mode) ACCEPT(rtlsdr_set_tuner_if_gain)

struct List { char** serials; int* boards; int* indices; int count; void** usb; int usb_count; };
struct Transfer { void* device; unsigned char* bytes; int size, valid; void *rx_context, *tx_context; };
static int (*receive)(struct Transfer*);
static pthread_t receiver;

static void transfer(unsigned char* bytes, uint32_t size, void* context)
{
    receive(&(struct Transfer){ &device, bytes, size, size, context, NULL });
}
static void* receive_all(void* context) { stream(transfer, context, 4, HACKRF_BUFFER, 0); return NULL; }

struct List* hackrf_device_list(void)
{
    static char* serials[] = { HACKRF_SERIAL };
    static struct List list = { serials, &device, &device, 1, NULL, 1 };
    return &list;
}
int hackrf_device_list_open(void* list, int index, void** handle) { *handle = &device; return 0; }
int hackrf_open_by_serial(const char* serial, void** handle) { *handle = &device; return 0; }
int hackrf_board_id_read(void* handle, uint8_t* board) { *board = 2; return 0; }
const char* hackrf_board_id_name(int board) { return "HackRF One"; }
const char* hackrf_error_name(int error) { return "HACKRF_ERROR_INVALID_PARAM"; }
int hackrf_version_string_read(void* handle, char* text, uint8_t size) { return !strcpy(text, "1"); }
int hackrf_board_partid_serialno_read(void* handle, uint32_t* words)
{
    return !memcpy(words, (uint32_t[]){ 0, 0, 0, 0, 0xa06063c8, 0x234e925f }, 24);
}
uint32_t hackrf_compute_baseband_filter_bw(uint32_t hertz) { return hertz; }
uint32_t hackrf_compute_baseband_filter_bw_round_down_lt(uint32_t hertz) { return hertz; }
int hackrf_set_freq(void* handle, uint64_t hertz) { return note("centre", centre = hertz); }
int hackrf_set_sample_rate(void* handle, double hertz) { return note("rate", rate = hertz); }
int hackrf_set_amp_enable(void* handle, uint8_t on) { return note("amp", on); }
int hackrf_set_lna_gain(void* handle, uint32_t db) { return db > 40 ? -2 : note("lna", db & ~7); }
int hackrf_set_vga_gain(void* handle, uint32_t db) { return db > 62 ? -2 : note("vga", db & ~1); }
int hackrf_is_streaming(void* handle) { return streaming; }
int hackrf_start_rx(void* handle, int (*callback)(struct Transfer*), void* context)
{
    receive = callback, streaming = 1;
    return pthread_create(&receiver, NULL, receive_all, context);
}
int hackrf_stop_rx(void* handle) { streaming = 0; return pthread_join(receiver, NULL); }
ACCEPT(hackrf_init) ACCEPT(hackrf_exit) ACCEPT(hackrf_close) ACCEPT(hackrf_device_list_free)
ACCEPT(hackrf_set_antenna_enable) ACCEPT(hackrf_set_baseband_filter_bandwidth)
ACCEPT(hackrf_set_txvga_gain) ACCEPT(hackrf_si5351c_read) ACCEPT(hackrf_start_tx) ACCEPT(hackrf_stop_tx)
