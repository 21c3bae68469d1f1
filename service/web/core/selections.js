// Completes the selections in a job's result, which omit the request's long fields.

/** Copies the fields that `inherits` names from `spec` into each selection within `value`. */
export function resolveInheritedFields(value, spec) {
  if (value === null || typeof value !== "object") return;
  if (value.query && Array.isArray(value.inherits))
    for (const name of value.inherits) value.query[name] = spec[name];
  else for (const child of Object.values(value)) resolveInheritedFields(child, spec);
}
