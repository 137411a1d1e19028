#include "model/safetensors.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/json.h"

#define METADATA "__metadata__"
#define MAX_HEADER_SIZE (8 << 20)
#define LARGEST_HALF 65504.0f

G_STATIC_ASSERT (G_BYTE_ORDER == G_LITTLE_ENDIAN);

struct FruitSafetensors {
  GBytes *bytes;
  JsonNode *header;
  const guint8 *data;
  gsize data_size;
};

static gboolean
parse_header (FruitSafetensors *self, GError **error)
{
  gsize size;
  const char *start = g_bytes_get_data (self->bytes, &size);
  guint64 header_size;

  if (size <= sizeof header_size || start[sizeof header_size] != '{')
    return fruit_fail (error, FORMAT, "not a .safetensors file");
  memcpy (&header_size, start, sizeof header_size);
  start += sizeof header_size;
  size -= sizeof header_size;
  if (header_size > MAX_HEADER_SIZE)
    return fruit_fail (error, LIMIT, "its header is larger than %d MiB", MAX_HEADER_SIZE >> 20);
  if (header_size > size)
    return fruit_fail (error, FORMAT, "truncated: the file ends inside its header");

  self->data = (const guint8 *) start + header_size;
  self->data_size = size - header_size;
  self->header = fruit_json_parse (start, (gssize) header_size, error);
  if (!self->header)
    g_prefix_error (error, "damaged header: ");
  return self->header != NULL;
}

FruitSafetensors *
fruit_safetensors_parse (GBytes *bytes, GError **error)
{
  g_autoptr (FruitSafetensors) self = g_new0 (FruitSafetensors, 1);

  self->bytes = g_bytes_ref (bytes);
  return parse_header (self, error) ? g_steal_pointer (&self) : NULL;
}

void
fruit_safetensors_free (FruitSafetensors *self)
{
  g_clear_pointer (&self->header, json_node_unref);
  g_bytes_unref (self->bytes);
  g_free (self);
}

GBytes *
fruit_safetensors_get_bytes (const FruitSafetensors *self)
{
  return self->bytes;
}

const char *
fruit_safetensors_get_metadata (const FruitSafetensors *self, const char *key)
{
  return fruit_json_string (fruit_json_member (fruit_json_member (self->header, METADATA), key));
}

static float
half_to_float (guint16 half)
{
  const guint32 bits = (guint32) (half & 0x7fff) << 13;
  float value;

  /* The multiplication moves the exponent's bias, and is right for subnormal halves too. */
  memcpy (&value, &bits, sizeof value);
  value = (half & 0x7c00) == 0x7c00 ? INFINITY : value * 0x1p112f;
  return half & 0x8000 ? -value : value;
}

static gboolean
check_shape (JsonNode *shape, const FruitParam *param, GError **error)
{
  gboolean same = (int) fruit_json_length (shape) == param->n_dims;
  g_autoptr (GString) wanted = g_string_new (NULL);

  for (int i = 0; i < param->n_dims; i++) {
    same = same && fruit_json_number (fruit_json_item (shape, i)) == param->dims[i];
    g_string_append_printf (wanted, i ? ",%d" : "%d", param->dims[i]);
  }
  if (same)
    return TRUE;

  g_autofree char *found = shape ? json_to_string (shape, FALSE) : g_strdup ("[]");
  return fruit_fail (error, FORMAT,
                     "tensor '%s' has shape %s, but the config and classes need [%s]", param->name,
                     found, wanted->str);
}

static gboolean
locate (const FruitSafetensors *self, const FruitParam *param, const guint8 **data,
        gboolean *is_half, GError **error)
{
  JsonNode *entry = fruit_json_member (self->header, param->name);
  JsonNode *offsets = fruit_json_member (entry, "data_offsets");
  const char *type = fruit_json_string (fruit_json_member (entry, "dtype"));
  const double begin = fruit_json_number (fruit_json_item (offsets, 0));
  const double end = fruit_json_number (fruit_json_item (offsets, 1));

  if (!entry)
    return fruit_fail (error, FORMAT, "tensor '%s', which the config needs, is missing",
                       param->name);
  if (!check_shape (fruit_json_member (entry, "shape"), param, error))
    return FALSE;
  *is_half = g_strcmp0 (type, "F16") == 0;
  if (!*is_half && g_strcmp0 (type, "F32") != 0)
    return fruit_fail (error, FORMAT, "tensor '%s' is of type '%s', not F16 or F32", param->name,
                       type ? type : "");
  if (!(begin >= 0 && end - begin == (double) param->size * (*is_half ? 2 : 4)))
    return fruit_fail (error, FORMAT, "tensor '%s' has offsets that do not fit its shape",
                       param->name);
  if (end > (double) self->data_size)
    return fruit_fail (error, FORMAT, "truncated: the file ends before tensor '%s' does",
                       param->name);
  *data = self->data + (gsize) begin;
  return TRUE;
}

float *
fruit_safetensors_read (const FruitSafetensors *self, const FruitParam *param, GError **error)
{
  const guint8 *data;
  gboolean is_half;

  if (!locate (self, param, &data, &is_half, error))
    return NULL;

  g_autofree float *values = g_new (float, param->size);
  for (gsize i = 0; i < param->size; i++) {
    if (is_half)
      values[i] = half_to_float (data[2 * i] | data[2 * i + 1] << 8);
    else
      memcpy (&values[i], data + 4 * i, sizeof *values);
    if (!isfinite (values[i])) {
      (void) fruit_fail (error, FORMAT, "tensor '%s' holds a value that is not finite",
                         param->name);
      return NULL;
    }
  }
  return g_steal_pointer (&values);
}

static GBytes *
join_file (JsonNode *header, const void *data, gsize data_size)
{
  /* Spaces pad the header, so that the numbers stay aligned. */
  g_autofree char *text = json_to_string (header, FALSE);
  const guint64 header_size = (strlen (text) + 7) / 8 * 8;
  GString *file = g_string_new_len ((const char *) &header_size, sizeof header_size);

  g_string_append_printf (file, "%-*s", (int) header_size, text);
  g_string_append_len (file, data, (gssize) data_size);
  return g_string_free_to_bytes (file);
}

static void
set_metadata (JsonNode *header, const char *key, const char *value)
{
  json_object_set_string_member (json_node_get_object (fruit_json_member (header, METADATA)), key,
                                 value);
}

GBytes *
fruit_safetensors_with_metadata (const FruitSafetensors *self, const char *key, const char *value)
{
  g_autofree char *original = json_to_string (self->header, FALSE);
  g_autoptr (JsonNode) header = json_from_string (original, NULL);

  set_metadata (header, key, value);
  return join_file (header, self->data, self->data_size);
}

struct FruitSafetensorsWriter {
  JsonNode *header;
  GByteArray *data;
};

FruitSafetensorsWriter *
fruit_safetensors_writer_new (void)
{
  FruitSafetensorsWriter *self = g_new (FruitSafetensorsWriter, 1);

  *self = (FruitSafetensorsWriter){ json_from_string ("{\"" METADATA "\":{}}", NULL),
                                    g_byte_array_new () };
  return self;
}

void
fruit_safetensors_write_metadata (FruitSafetensorsWriter *self, const char *key, const char *value)
{
  set_metadata (self->header, key, value);
}

/* The reverse of half_to_float(), to the nearest. */
static guint16
float_to_half (float value)
{
  const float shifted = MIN (fabsf (value), LARGEST_HALF) * 0x1p-112f;
  guint32 bits;

  memcpy (&bits, &shifted, sizeof bits);
  return (guint16) ((bits + 0x1000) >> 13 | (value < 0 ? 0x8000 : 0));
}

void
fruit_safetensors_write_tensor (FruitSafetensorsWriter *self, const FruitParam *param,
                                const float *values, gboolean as_halves)
{
  JsonObject *entry = json_object_new ();
  JsonArray *shape = json_array_new (), *offsets = json_array_new ();

  json_array_add_int_element (offsets, self->data->len);
  if (!as_halves)
    g_byte_array_append (self->data, (const guint8 *) values, param->size * sizeof *values);
  for (gsize i = 0; as_halves && i < param->size; i++)
    g_byte_array_append (self->data, (const guint8 *) &(guint16){ float_to_half (values[i]) }, 2);
  json_array_add_int_element (offsets, self->data->len);
  for (int i = 0; i < param->n_dims; i++)
    json_array_add_int_element (shape, param->dims[i]);

  json_object_set_string_member (entry, "dtype", as_halves ? "F16" : "F32");
  json_object_set_array_member (entry, "shape", shape);
  json_object_set_array_member (entry, "data_offsets", offsets);
  json_object_set_object_member (json_node_get_object (self->header), param->name, entry);
}

GBytes *
fruit_safetensors_writer_finish (FruitSafetensorsWriter *self)
{
  GBytes *file = join_file (self->header, self->data->data, self->data->len);

  json_node_unref (self->header);
  g_byte_array_unref (self->data);
  g_free (self);
  return file;
}
