-- A delivery is now found by the time in its id, which saves it a written row.
DROP INDEX `deliveries_id_unique`;
