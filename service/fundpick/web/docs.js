// With no validatorUrl, Swagger UI sends the contract's address to nobody.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#reference", deepLinking: true, validatorUrl: null });
